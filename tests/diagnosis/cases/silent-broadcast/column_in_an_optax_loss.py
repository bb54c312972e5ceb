import jax.numpy as jnp
import optax

logits = jnp.ones((6, 2)) @ jnp.ones((2, 1))
optax.sigmoid_binary_cross_entropy(logits, jnp.ones(6)).mean()  # ! column-meets-vector
