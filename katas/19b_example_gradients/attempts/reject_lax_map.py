# One patient after another, in a loop that JAX can see.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    return jax.lax.map(
        lambda patient: jax.grad(patient_loss)(params, *patient), (records, outcomes)
    )
