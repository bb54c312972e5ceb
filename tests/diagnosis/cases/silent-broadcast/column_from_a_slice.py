import jax.numpy as jnp

data = jnp.arange(12.0).reshape(4, 3)
residual = data[:, :1] - data[:, 2]  # ! column-meets-vector  # ! cure: residual = data[:, :1].squeeze(-1) - data[:, 2]
