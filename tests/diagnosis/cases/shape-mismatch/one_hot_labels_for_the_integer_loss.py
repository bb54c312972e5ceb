import jax
import jax.numpy as jnp
import optax


@jax.jit
def loss(w, x, y):
    return optax.softmax_cross_entropy_with_integer_labels(x @ w, y).mean()  # ! labels-for-another-loss: `y.argmax(-1)`  # ! cure: return optax.softmax_cross_entropy(x @ w, y).mean()


targets = jax.nn.one_hot(jnp.array([0, 2]), 3)  # ! origin
loss(jnp.ones((4, 3)), jnp.ones((2, 4)), targets)
