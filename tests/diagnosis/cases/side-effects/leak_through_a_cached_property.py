import functools

import jax
import jax.numpy as jnp


class Grid:
    @functools.cached_property
    def points(self):
        return jnp.linspace(0, 1, 4) * 2  # ! leaked-tracer: cache of `points`


grid = Grid()
jax.jit(lambda x: x + grid.points)(1.0)
jax.jit(lambda x: x * grid.points)(1.0)
