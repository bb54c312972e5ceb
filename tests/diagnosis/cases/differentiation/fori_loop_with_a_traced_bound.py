import jax
from jax import lax


@jax.jit
def grow(x, years):
    return lax.fori_loop(0, years, lambda i, v: v * x, x)  # ! while-loop-gradient: traced bound, so


jax.grad(grow)(1.1, 3)  # ! origin
