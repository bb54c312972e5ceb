from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp


class Buffer(NamedTuple):
    frames: jax.Array
    count: jax.Array


@jax.jit
def add(buffer, frame):
    return Buffer(buffer.frames.at[buffer.count].set(frame), buffer.count + 1)  # ! copied-buffer: `donate_argnames="buffer"`


buffer, frame = Buffer(jnp.zeros((20_000, 256)), jnp.array(0)), jnp.ones(256)
for _ in range(100):
    buffer = add(buffer, frame)
jax.block_until_ready(buffer)

# The advice, followed:
# - @jax.jit
# + @partial(jax.jit, donate_argnames="buffer")
