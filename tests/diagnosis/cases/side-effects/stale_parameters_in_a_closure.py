import jax
import jax.numpy as jnp


def train():
    weights = jnp.ones(2)

    @jax.jit
    def predict(x):
        return x @ weights  # ! stale-read

    for _ in range(3):
        predict(jnp.ones(2))
        weights = weights * 0.5


train()
