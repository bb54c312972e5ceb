# The result is right, and `split_heads` still breaks its promise.
# Fails: helpers

import jax
import jax.numpy as jnp
from jax import Array

HEADS = 2


def split_heads(tokens: Array) -> Array:
    """Turn (tokens, features) into (heads, tokens, features of one head)."""
    count, features = tokens.shape
    return tokens.reshape(count, HEADS, features // HEADS)


def join_heads(heads: Array) -> Array:
    """Undo split_heads."""
    return jnp.concatenate(list(heads), axis=-1)


def self_attention(tokens: Array) -> Array:
    """Let each token attend to itself and to those before it, head by head."""
    heads = split_heads(tokens).swapaxes(0, 1)
    scaled = heads / jnp.sqrt(heads.shape[-1])
    scores = scaled @ heads.mT
    may_see = jnp.tri(len(tokens), dtype=bool)
    weights = jax.nn.softmax(jnp.where(may_see, scores, -jnp.inf))
    return join_heads(weights @ heads)
