import jax
import jax.numpy as jnp


@jax.jit
def thrust(height, target):
    if height > target:
        return 0.0
    return jnp.tanh(target - height)


print(thrust(3.0, 10.0))
