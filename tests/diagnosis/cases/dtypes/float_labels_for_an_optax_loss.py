import jax.numpy as jnp
import numpy as np
import optax


def loss(logits, batch):
    return optax.softmax_cross_entropy_with_integer_labels(logits, batch["label"])  # ! float-for-integer: `batch["label"]` is float32


data = {"label": np.array([0.0, 2.0])}  # ! origin
loss(jnp.ones((2, 3)), data)
