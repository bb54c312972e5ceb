# The right shape, with features of different tokens mixed.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

HEADS = 2


def split_heads(tokens: Array) -> Array:
    count, features = tokens.shape
    return tokens.reshape(HEADS, count, features // HEADS)


def join_heads(heads: Array) -> Array:
    return jnp.concatenate(list(heads), axis=-1)


def self_attention(tokens: Array) -> Array:
    heads = split_heads(tokens)
    scaled = heads / jnp.sqrt(heads.shape[-1])
    scores = scaled @ heads.mT
    may_see = jnp.tri(len(tokens), dtype=bool)
    weights = jax.nn.softmax(jnp.where(may_see, scores, -jnp.inf))
    return join_heads(weights @ heads)
