import jax
from jax import lax


def settle(x):
    return lax.while_loop(lambda v: v > 1, lambda v: v / 2, x)  # ! while-loop-gradient: reverse-mode


jax.grad(settle)(9.0)
