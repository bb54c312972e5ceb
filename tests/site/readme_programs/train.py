import jax
import jax.numpy as jnp


def loss(weights, inputs):
    return jnp.mean(jnp.tanh(inputs @ weights) ** 2)


def step(weights, inputs):
    return weights - 0.1 * jax.grad(loss)(weights, inputs)


weights, inputs = jnp.ones(8), jnp.eye(8)
for _ in range(1500):
    weights = step(weights, inputs)
