import jax
import jax.numpy as jnp
from jax import Array


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    """Return minus the log of the probability of each word that came."""
    scores = states @ embeddings.T
    chosen = scores[jnp.arange(len(words)), words]
    return jax.nn.logsumexp(scores, axis=1) - chosen


if __name__ == "__main__":
    example = jnp.eye(5, 2), jnp.array([[3.0, 0.0], [0.0, 1.0]]), jnp.array([0, 4])
    print("eagerly:", token_surprises(*example))
    print("under jit:", jax.jit(token_surprises)(*example))
