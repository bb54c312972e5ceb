import jax.numpy as jnp

table, labels = jnp.arange(12.0).reshape(4, 3), jnp.array([0, 2, 1, 1])
pairs = table[:, labels]  # ! not: every-index-for-every-row
print(jnp.diag(pairs).mean(), pairs.mean())
print(table[:, labels].mean(axis=1))  # ! not: every-index-for-every-row
print((table[:, labels] * jnp.eye(4)).sum())  # ! not: every-index-for-every-row
print(jnp.eye(4)[:, jnp.array([3, 1, 0, 2])].sum())  # ! not: every-index-for-every-row
