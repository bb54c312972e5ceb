import jax
import jax.numpy as jnp
from jax import Array

HEADS = 2


def split_heads(tokens: Array) -> Array:
    """Turn (tokens, features) into (heads, tokens, features of one head)."""
    count, features = tokens.shape
    return tokens.reshape(count, HEADS, features // HEADS).transpose(1, 0, 2)


def join_heads(heads: Array) -> Array:
    """Undo split_heads."""
    return jnp.concatenate(list(heads), axis=-1)


def self_attention(tokens: Array) -> Array:
    """Let each token attend to itself and to those before it, head by head."""
    heads = split_heads(tokens)
    scaled = heads / jnp.sqrt(heads.shape[-1])
    scores = scaled @ heads.mT
    may_see = jnp.tri(len(tokens), dtype=bool)
    weights = jax.nn.softmax(jnp.where(may_see, scores, -jnp.inf))
    return join_heads(weights @ heads)


if __name__ == "__main__":
    example = jnp.linspace(-1.0, 1.0, 24).reshape(4, 6)
    print("eagerly:", self_attention(example))
    print("under jit:", jax.jit(self_attention)(example))
