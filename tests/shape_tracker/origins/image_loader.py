import jax.numpy as jnp
import numpy as np


def load(count):
    images = np.zeros((count, 28, 28), np.uint8)
    images = images[:, ::2, ::2]  # origin
    images = images[..., None] / 255.0
    return images


batch = jnp.asarray(load(8))
mean_image = jnp.zeros((28, 28, 1))
centred = batch - mean_image  # fails
