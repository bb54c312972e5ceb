# The right rows, but each takes a backward pass through all the patients.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    return jax.jacobian(
        lambda params: jax.vmap(patient_loss, (None, 0, 0))(params, records, outcomes)
    )(params)
