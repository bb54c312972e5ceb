import jax
import jax.numpy as jnp


class Filter:
    def __init__(self):
        self.taps = jnp.ones(3)

    @jax.jit  # ! non-array-argument: holds arrays in `taps`
    def apply(self, x):
        return x @ self.taps


smoother = Filter()
smoother.apply(jnp.ones(3))
