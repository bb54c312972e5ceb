# `exp` of a large score is infinite.
# Fails: values

import jax.numpy as jnp
from jax import Array, lax


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jnp.log(jnp.exp(scores).sum()) - scores[word]

    return lax.map(surprise, (states, words), batch_size=64)
