import jax.numpy as jnp
from jax import random


def augment(key, image):
    return image + 0.1 * random.normal(key, image.shape)


key = random.key(0)
noisy = [augment(key, image) for image in jnp.ones((3, 4))]  # ! repeated-key: ignore[key-reuse]
