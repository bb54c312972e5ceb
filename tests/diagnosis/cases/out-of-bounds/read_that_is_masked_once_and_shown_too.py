import jax.numpy as jnp

depths = jnp.arange(3.0)
places = jnp.arange(2, 4)
found = depths[places]  # ! index-past-the-end
print(jnp.where(places < 3, found, 0.0))
print(found)
