import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)
table = rng.normal(size=(200, 9))
features = table[:, 1:-1]  # origin
features = (features - features.mean(axis=0)) / features.std(axis=0)
rides = table[:, -1]
weights = jnp.zeros(8)


@jax.jit
def loss(weights, x, y):
    return jnp.mean((x @ weights - y) ** 2)  # fails


print(loss(weights, features, rides))
