# ! raises NotImplementedError
import jax
import jax.numpy as jnp

jax.jit(lambda x: jnp.pad(x, 1, mode="sideways"))(jnp.ones(3))  # ! unnamed
