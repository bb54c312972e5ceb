"""An Equinox regression trained with Adam, on batches that are sliced from a JAX array."""

import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

data_key, model_key = jax.random.split(jax.random.key(0))
inputs = jax.random.normal(data_key, (4096, 16))
targets = jnp.sin(inputs[:, :2])
model = eqx.nn.MLP(16, 2, width_size=64, depth=3, key=model_key)
optimiser = optax.adam(1e-3)
state = optimiser.init(eqx.filter(model, eqx.is_array))


def loss(model, x, y):
    return jnp.mean((jax.vmap(model)(x) - y) ** 2)


@eqx.filter_jit
def step(model, state, x, y):
    value, grads = eqx.filter_value_and_grad(loss)(model, x, y)
    updates, state = optimiser.update(grads, state)
    return eqx.apply_updates(model, updates), state, value


for count in range(int(sys.argv[1])):
    at = count % 64 * 64
    model, state, value = step(model, state, inputs[at : at + 64], targets[at : at + 64])
    if count % 100 == 0:
        print(count, value)
print(value)
