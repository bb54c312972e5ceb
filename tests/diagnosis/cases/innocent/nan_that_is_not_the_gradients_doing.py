import jax
import jax.numpy as jnp

jax.grad(lambda x: jnp.sqrt(x))(-1.0)
jax.jit(lambda x: jnp.nan_to_num(jax.grad(lambda v: jnp.where(v > 0, jnp.sqrt(v), 0.0))(x)))(-1.0)
