# ! raises AttributeError
import jax.numpy as jnp

rows = (jnp.ones(3),)
rows.append(1)
