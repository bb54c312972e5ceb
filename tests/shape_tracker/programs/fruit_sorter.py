"""Integer labels are passed to the optax loss that expects one-hot rows."""

import jax
import jax.numpy as jnp
import optax


def penalty(weights, fruit, kinds):
    logits = fruit @ weights
    return optax.softmax_cross_entropy(logits, kinds).mean()  # fails


fruit = jnp.ones((5, 4))
kinds = jnp.array([0, 2, 1, 1, 0])
weights = jnp.zeros((4, 3))
print(jax.jit(jax.grad(penalty))(weights, fruit, kinds))
