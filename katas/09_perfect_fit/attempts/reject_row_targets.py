# The same table, spelled out.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array


def forward(weights: Array, features: Array) -> Array:
    return jax.nn.softplus(features @ weights)


def regression_loss(weights: Array, features: Array, targets: Array) -> Array:
    predictions = forward(weights, features)
    errors = predictions - targets[None, :]
    return jnp.mean(errors**2)
