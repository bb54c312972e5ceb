# Goes through the words in batches, with a running total for every token.

import jax
import jax.numpy as jnp
from jax import Array


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    totals = jnp.full(len(words), -jnp.inf)
    for start in range(0, len(embeddings), 80):
        scores = states @ embeddings[start : start + 80].T
        totals = jnp.logaddexp(totals, jax.nn.logsumexp(scores, axis=1))
    return totals - jnp.sum(states * embeddings[words], axis=1)
