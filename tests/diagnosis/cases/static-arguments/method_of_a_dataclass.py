from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp


@dataclass  # ! unhashable-static: frozen=True  # ! cure: @dataclass(frozen=True)
class Spring:
    stiffness: float

    @partial(jax.jit, static_argnums=0)
    def force(self, x):
        return -self.stiffness * x


Spring(2.0).force(jnp.ones(2))
