import jax.numpy as jnp

signal = jnp.ones(8)
half = len(signal) / 2 * 0.5  # ! float-for-integer: `int(len(signal) / 2 * 0.5)`  # ! cure: half = int(len(signal) / 2 * 0.5)
window = jnp.ones(half)
