from dataclasses import dataclass

import jax
import jax.numpy as jnp


@jax.tree_util.register_dataclass
@dataclass
class Points:
    xy: jax.Array

    def __post_init__(self):
        assert self.xy.ndim == 2  # ! rebuilding-fails: rebuilds `Points`  # ! cure: pass


cloud = Points(jnp.ones((4, 2)))
jax.vmap(lambda points: points.xy.sum())(cloud)
