# A vector of weights gives a vector of predictions.

import jax
import jax.numpy as jnp
from jax import Array


def forward(weights: Array, features: Array) -> Array:
    return jax.nn.softplus(features @ weights.ravel())


def regression_loss(weights: Array, features: Array, targets: Array) -> Array:
    predictions = forward(weights, features)
    errors = predictions - targets
    return jnp.mean(errors**2)
