import jax
import jax.numpy as jnp
import numpy as np
import optax


def encode(labels):
    classes = labels.max()
    table = np.eye(classes + 1)[:, :classes]  # origin
    return table[labels]


def loss(w, x, y):
    return optax.softmax_cross_entropy(x @ w, y).mean()  # fails


rng = np.random.default_rng(0)
x = rng.normal(size=(30, 4))
labels = np.arange(30) % 3
targets = encode(labels)
w = jnp.zeros((4, 3))
jax.jit(jax.value_and_grad(loss))(w, x, targets)
