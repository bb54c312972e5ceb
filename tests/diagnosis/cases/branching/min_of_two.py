import jax

jax.jit(lambda speed: min(speed, 3.0))(1.0)  # ! hidden-branch: jnp.minimum
