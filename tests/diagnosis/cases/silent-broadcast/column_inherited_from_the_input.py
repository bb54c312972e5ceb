import jax.numpy as jnp

x = jnp.linspace(0, 1, 5)[:, None]
y = jnp.linspace(0, 2, 5)
predictions = 2.0 * x + 0.1
errors = predictions - y  # ! column-meets-vector
print(jnp.mean(errors**2))
