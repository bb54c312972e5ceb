# Written for one token, and still the whole table.
# Fails: cost

import jax
from jax import Array


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jax.nn.logsumexp(scores) - scores[word]

    return jax.vmap(surprise)((states, words))
