# Pads the tokens to whole batches, and scans over those.

import jax
import jax.numpy as jnp
from jax import Array, lax


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jax.nn.logsumexp(scores) - scores[word]

    spare = -len(words) % 100
    batches = (
        jnp.pad(states, ((0, spare), (0, 0))).reshape(-1, 100, states.shape[1]),
        jnp.pad(words, (0, spare)).reshape(-1, 100),
    )
    _, surprises = lax.scan(lambda _, batch: (None, jax.vmap(surprise)(batch)), None, batches)
    return surprises.ravel()[: len(words)]
