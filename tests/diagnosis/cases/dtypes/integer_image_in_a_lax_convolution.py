import jax.numpy as jnp
from jax import lax

image = jnp.arange(16).reshape(1, 1, 4, 4)  # ! origin
kernel = jnp.ones((1, 1, 2, 2))
lax.conv(image, kernel, (1, 1), "SAME")  # ! two-dtypes: `image` is int32 and `kernel` is float32  # ! cure: lax.conv(jnp.asarray(image, jnp.float32), kernel, (1, 1), "SAME")
