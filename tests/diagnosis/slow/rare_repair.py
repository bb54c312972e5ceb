import jax
import jax.numpy as jnp


def repair(matrix):
    return jax.lax.fori_loop(0, 300, lambda _, m: jnp.tanh(m @ m.T / 48), matrix)


@jax.jit
def clean(matrix):
    return jax.lax.cond(matrix[0, 0] > 2, repair, lambda m: m, matrix)  # ! batched-cond: every row


matrices = jnp.ones((200, 48, 48))
jax.jit(jax.vmap(clean))(matrices).block_until_ready()

# The advice, followed:
# - jax.jit(jax.vmap(clean))(matrices)
# + jax.lax.map(clean, matrices)
