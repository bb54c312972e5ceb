# With no helpers left, none can break its promise.

import jax
import jax.numpy as jnp


def self_attention(tokens):
    heads = tokens.reshape(len(tokens), 2, 3)
    scores = jnp.einsum("qhf,khf->hqk", heads, heads) / 3**0.5
    weights = jax.nn.softmax(scores, where=jnp.tri(len(tokens), dtype=bool))
    return jnp.einsum("hqk,khf->qhf", weights, heads).reshape(tokens.shape)
