# Little memory, and a step for every token.
# Fails: cost

import jax
from jax import Array, lax


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jax.nn.logsumexp(scores) - scores[word]

    return lax.map(surprise, (states, words))
