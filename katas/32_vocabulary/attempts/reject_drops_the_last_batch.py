# The tokens that do not fill a batch are lost.
# Fails: shape

import jax
from jax import Array, lax


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jax.nn.logsumexp(scores) - scores[word]

    size = min(64, len(words))
    kept = len(words) // size * size
    batches = states[:kept].reshape(-1, size, states.shape[1]), words[:kept].reshape(-1, size)
    return lax.map(jax.vmap(surprise), batches).ravel()
