# ! raises AttributeError
import jax.numpy as jnp

row = jnp.ones(3)
row.meen()
