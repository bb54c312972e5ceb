import jax
import jax.numpy as jnp
from jax import Array


def entropy_in_bits(counts: Array) -> Array:
    shares = counts / jnp.sum(counts)
    terms = shares * jnp.log2(jnp.where(shares > 0, shares, 1))
    return -jnp.sum(terms)


def information_gain(counts: Array) -> Array:
    """Return how many bits the reply tells about the class."""
    replies, classes = jnp.sum(counts, axis=1), jnp.sum(counts, axis=0)
    return entropy_in_bits(replies) + entropy_in_bits(classes) - entropy_in_bits(counts)


if __name__ == "__main__":
    example = (jnp.array([[8.0, 0.0], [1.0, 7.0]]),)
    print("eagerly:", information_gain(*example))
    print("under jit:", jax.jit(information_gain)(*example))
