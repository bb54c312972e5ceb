# A backward pass in the graph for each patient.
# Fails: graph


import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    each = [
        jax.grad(patient_loss)(params, *patient) for patient in zip(records, outcomes, strict=True)
    ]
    return jax.tree.map(lambda *rows: jnp.stack(rows), *each)
