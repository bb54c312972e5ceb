import jax.numpy as jnp
import optax

logits, classes = jnp.ones((3, 3)), jnp.array([0, 2, 2])
optax.softmax_cross_entropy(logits, classes)  # ! labels-broadcast-in-a-loss: with_integer_labels  # ! cure: optax.softmax_cross_entropy_with_integer_labels(logits, classes)
