import jax
import jax.numpy as jnp
import optax


def predict(layers, x):
    for weights in layers:
        x = jnp.tanh(x @ weights)
    return x


def train_step(layers, state, x):  # ! origin
    grads = jax.grad(lambda p: jnp.mean((predict(p, x) - x) ** 2))(layers)  # ! single-operations: Put `jax.jit` on `train_step`
    updates, state = optimiser.update(grads, state)
    return optax.apply_updates(layers, updates), state


optimiser, layers = optax.sgd(0.1), [jnp.ones((32, 32))] * 3
state, x = optimiser.init(layers), jnp.ones((32, 32))
for _ in range(150):
    layers, state = train_step(layers, state, x)

# The advice, followed:
# - def train_step(
# + @jax.jit\ndef train_step(
