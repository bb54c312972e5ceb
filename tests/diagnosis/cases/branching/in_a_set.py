import jax
import jax.numpy as jnp

jax.vmap(lambda day: day in {5, 6})(jnp.arange(7))  # ! hidden-branch: jnp.isin
