# The transformations in the other order.
# Fails: shape


import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    return jax.grad(
        lambda params: jax.vmap(patient_loss, (None, 0, 0))(params, records, outcomes).mean()
    )(params)
