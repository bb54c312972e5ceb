import jax
import jax.numpy as jnp


@jax.jit
def pool(tokens):
    weights = jax.nn.sigmoid(tokens)
    pooled = (weights * tokens).mean(axis=-1)  # origin
    return jnp.tanh(pooled)


train = jnp.ones((8, 12, 16))
valid = jnp.zeros((8, 12, 16))
print(pool(train).sum())
print(pool(train).sum())
summary = pool(valid)
head = jnp.ones((16, 3))
print(summary @ head)  # fails
