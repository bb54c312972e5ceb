import jax.numpy as jnp
import numpy as np

x = jnp.linspace(0, 1, 6)


def rbf(a, b):
    a = a[:, None]
    return jnp.exp(-((a - b) ** 2))


rbf(x, x).mean()
positions = jnp.arange(6)[:, jnp.newaxis]
angles = positions * jnp.exp(-jnp.arange(6) / 6.0)
causal = positions >= jnp.arange(6)
grid = np.arange(6.0).reshape(-1, 1)
table = x - grid
rows, cols = jnp.ogrid[:6, :6]
distance = jnp.vstack([x]).T - x
