import jax.numpy as jnp

angles = jnp.array([1e-4, 2e-4])
sag = 1 - jnp.cos(angles)  # ! precision-lost: should be 0.5  # ! cure: sag = 2 * jnp.sin(angles / 2) ** 2
print(sag / angles**2)
