import jax
from jax import lax


@jax.jit
def grow(x, years):
    for _ in range(years):  # ! traced-range: fori_loop  # ! cure: if True:
        x = 1.1 * x  # ! cure: x = lax.fori_loop(0, years, lambda i, x: 1.1 * x, x)
    return x


grow(1.0, 3)
