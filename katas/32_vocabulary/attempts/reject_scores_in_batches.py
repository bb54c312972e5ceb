# The table is made in batches, and then put together.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    scores = jax.lax.map(lambda state: embeddings @ state, states, batch_size=64)
    chosen = scores[jnp.arange(len(words)), words]
    return jax.nn.logsumexp(scores, axis=1) - chosen
