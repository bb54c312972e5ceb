"""Block reshaping needs even sides, but an earlier crop left one side odd."""

import jax
import jax.numpy as jnp


def halve(image):
    rows, cols = image.shape
    blocks = image.reshape(rows // 2, 2, cols // 2, 2)  # fails
    return blocks.mean(axis=(1, 3))


@jax.jit
def thumbnail(scene):
    inner = scene[1:-1, 1:]  # origin
    inner = inner - inner.min()
    return halve(inner)


print(thumbnail(jnp.ones((10, 12))).shape)
