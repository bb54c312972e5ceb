# What the mapped function closes over is shared.

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    """Return the squared error for one patient."""
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    def gradient(record: Array, outcome: Array) -> Params:
        return jax.value_and_grad(patient_loss)(params, record, outcome)[1]

    return jax.vmap(gradient)(records, outcomes)
