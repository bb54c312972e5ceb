import jax
import jax.numpy as jnp

many = jax.vmap(lambda x: x.sum(), out_axes=1)  # ! out-axes: only 1 axis
many(jnp.ones((3, 2)))
