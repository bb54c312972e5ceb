import jax
from jax import lax


@jax.jit  # ! cure: @jax.jit(static_argnames="steps")
def roll(x, steps):
    return lax.scan(lambda c, _: (c, c), x, None, length=steps)  # ! traced-scan-length


roll(1.0, 3)
