import jax
import jax.numpy as jnp


@jax.jit
def blend(a, b):
    return (a + b) // 2  # ! integer-overflow: 200 + 200 is 400  # ! cure: return (a.astype(jnp.int32) + b) // 2


image = jnp.full((2, 2), 200, jnp.uint8)
blend(image, image)
