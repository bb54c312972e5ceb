import jax
from jax import lax


def settle(x):
    return lax.while_loop(lambda v: v > 1, lambda v: v / 2, x)  # ! while-loop-gradient: reverse-mode  # ! cure: return lax.scan(lambda v, _: (jax.numpy.where(v > 1, v / 2, v), None), x, length=8)[0]


jax.grad(settle)(9.0)
