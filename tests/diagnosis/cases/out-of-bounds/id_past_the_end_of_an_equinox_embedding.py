import equinox as eqx
import jax
import jax.numpy as jnp

table = eqx.nn.Embedding(weight=jnp.ones((5, 2)))


@eqx.filter_jit
def encode(table, tokens):
    return jax.vmap(table)(tokens)  # ! index-past-the-end: id 7 in a table of 5


encode(table, jnp.array([1, 7]))
