"""A small logistic regression, whose step takes some tens of microseconds."""

import sys

import jax
import jax.numpy as jnp

features = jax.random.normal(jax.random.key(0), (200, 6))
signs = jnp.sign(features[:, 0] - features[:, 1])


def loss(weights):
    return jax.nn.softplus(-signs * (features @ weights)).mean()


@jax.jit
def step(weights):
    value, slope = jax.value_and_grad(loss)(weights)
    return weights - 0.01 * slope, value


weights = jnp.zeros(6)
for count in range(int(sys.argv[1])):
    weights, value = step(weights)
    if count % 1000 == 0:
        print(count, value)
print(weights)
