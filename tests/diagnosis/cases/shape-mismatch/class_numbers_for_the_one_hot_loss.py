import jax.numpy as jnp
import optax

logits, classes = jnp.ones((2, 3)), jnp.array([0, 2])
optax.softmax_cross_entropy(logits, classes)  # ! labels-for-another-loss: with_integer_labels  # ! cure: optax.softmax_cross_entropy_with_integer_labels(logits, classes)
