import jax
import jax.numpy as jnp


def train():
    weights = jnp.ones(2)

    @jax.jit
    def predict(x):  # ! cure: def predict(x, weights):
        return x @ weights  # ! stale-read

    for _ in range(3):
        predict(jnp.ones(2))  # ! cure: predict(jnp.ones(2), weights)
        weights = weights * 0.5


train()
