import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def embed(ids, table):
    return table[ids]


def cell(state, x):
    return jnp.tanh(state + x), None  # fails


vectors = np.random.default_rng(5).normal(size=(100, 33))
vectors = vectors[:, 2:]  # origin
table = jnp.asarray(vectors)
embed(jnp.arange(7), table)
inputs = embed(jnp.arange(7) + 1, table)
jax.lax.scan(cell, jnp.zeros(32), inputs)
