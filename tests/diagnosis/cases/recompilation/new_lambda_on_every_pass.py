import jax
import jax.numpy as jnp  # ! cure: import jax.numpy as jnp; scale = jax.jit(lambda x, k: x * k)

for k in range(8):
    jax.jit(lambda x: x * k)(jnp.ones(2))  # ! new-jitted-function: new function  # ! cure: scale(jnp.ones(2), k)
