"""A Python loop that reads an array element by element, with nothing jitted."""

import sys

import jax.numpy as jnp

rain = jnp.abs(jnp.sin(jnp.arange(365.0)))
level = jnp.zeros(32)
for day in range(int(sys.argv[1])):
    level = 0.9 * level + jnp.tanh(rain[day % 365] - level)
    if day % 1000 == 0:
        print(day, level[0])
print(float(level.mean()))
