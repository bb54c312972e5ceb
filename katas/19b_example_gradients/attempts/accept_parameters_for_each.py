# Each patient gets a copy of the parameters, and one gradient of the total has them all.

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    """Return the squared error for one patient."""
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    copies = jax.tree.map(lambda p: jnp.broadcast_to(p, (len(records), *p.shape)), params)
    return jax.grad(lambda copies: jax.vmap(patient_loss)(copies, records, outcomes).sum())(copies)
