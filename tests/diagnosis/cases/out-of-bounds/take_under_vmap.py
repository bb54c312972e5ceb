import jax
import jax.numpy as jnp

jax.vmap(lambda i: jnp.take(jnp.ones(3), i))(jnp.arange(4))  # ! index-past-the-end
