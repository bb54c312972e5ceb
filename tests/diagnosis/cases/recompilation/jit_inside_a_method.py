import jax
import jax.numpy as jnp


class Filter:
    def apply(self, x):
        def kernel(v):
            return v * 2

        return jax.jit(kernel)(x)  # ! new-jitted-function


f = Filter()
for _ in range(10):
    f.apply(jnp.ones(2))
