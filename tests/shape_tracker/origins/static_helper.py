import functools

import jax
import jax.numpy as jnp


@functools.partial(jax.jit, static_argnums=1)
def patches(image, size):
    count = image.shape[0] // size
    tiles = image.reshape(count, size, count, size).transpose(0, 2, 1, 3)
    return tiles.reshape(count * count, size * size)  # origin


image = jnp.ones((16, 16))
coarse, fine = patches(image, 8), patches(image, 4)
tokens = patches(image + 1, 8)
embedded = tokens @ jnp.ones((16, 32))  # fails
