import jax
import jax.numpy as jnp
from scipy.optimize import brute


def misfit(point):
    return jnp.sum((jnp.sin(point * jnp.arange(2.0)) - 0.5) ** 2)  # ! single-operations: on `misfit`


def main():
    return brute(misfit, [(0, 1), (0, 1)], Ns=60, finish=None)


main()

# The advice, followed:
# - def misfit(
# + @jax.jit\ndef misfit(
