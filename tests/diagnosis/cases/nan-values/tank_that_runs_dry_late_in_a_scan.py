import jax.numpy as jnp
import numpy as np
from jax import lax


def step(level, _):
    outflow = jnp.sqrt(level)  # ! nan-from-finite: sqrt(-  # ! cure: outflow = jnp.sqrt(jnp.maximum(level, 0))
    return level - 0.001 * outflow - 0.0001, level


def main():
    levels = lax.scan(step, 4.0, length=5000)[1]
    print(np.asarray(levels)[-1])


main()
