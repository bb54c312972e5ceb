import jax
import jax.numpy as jnp
import numpy as np


def batches(images, labels, size):
    for start in range(0, len(images), size):
        yield images[start : start + size], labels[start : start + size]


@jax.jit
def step(params, images, labels):
    logits = images @ params["w"] + params["b"]  # fails
    return -jax.nn.log_softmax(logits)[jnp.arange(len(labels)), labels].mean()


raw = np.random.default_rng(1).integers(0, 255, (64, 8, 8))
pixels = raw.reshape(-1, 8)  # origin
pixels = pixels.astype(np.float32) / 255
digits = np.arange(64) % 10
params = {"w": jnp.zeros((64, 10)), "b": jnp.zeros(10)}
for xb, yb in batches(pixels, digits, 16):
    step(params, xb, yb)
