"""The buffer is donated, so each call changes one row in place and copies nothing."""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, donate_argnums=0)
def record(frames, at):
    return frames.at[at].set(1.0)


frames = jnp.zeros((20_000, 1000))
for at in range(100):
    frames = record(frames, at)
print(frames.sum())
