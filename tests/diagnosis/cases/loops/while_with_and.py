import jax
import jax.numpy as jnp


@jax.jit
def newton(x):
    steps = 0
    while steps < 10 and jnp.abs(x * x - 2) > 1e-6:  # ! traced-while
        x, steps = (x + 2 / x) / 2, steps + 1


newton(1.0)
