# On a JAX array, `-=` makes a new one. Booleans need no conversion.

import jax
import jax.numpy as jnp
from jax import Array

FEATURE_LIMIT = 3.0
PRIVATE_RATE = 0.5
PRIVACY_NOISE = 0.1


def click_loss(weights: Array, features: Array, labels: Array) -> Array:
    logits = features @ weights
    return jnp.mean(jax.nn.softplus(logits) - labels * logits)


def private_step(key: Array, weights: Array, features: Array, clicked: Array) -> Array:
    features = jnp.clip(features, -FEATURE_LIMIT, FEATURE_LIMIT)
    slope = jax.grad(click_loss)(weights, features, clicked)
    noise = jax.random.normal(key, weights.shape)
    weights -= PRIVATE_RATE * (slope + PRIVACY_NOISE * noise)
    return weights
