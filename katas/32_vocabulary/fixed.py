import jax
import jax.numpy as jnp
from jax import Array, lax


def token_surprises(embeddings: Array, states: Array, words: Array) -> Array:
    """Return minus the log of the probability of each word that came."""

    def surprise(token: tuple[Array, Array]) -> Array:
        state, word = token
        scores = embeddings @ state
        return jax.nn.logsumexp(scores) - scores[word]

    return lax.map(surprise, (states, words), batch_size=64)


if __name__ == "__main__":
    example = jnp.eye(5, 2), jnp.array([[3.0, 0.0], [0.0, 1.0]]), jnp.array([0, 4])
    print("eagerly:", token_surprises(*example))
    print("under jit:", jax.jit(token_surprises)(*example))
