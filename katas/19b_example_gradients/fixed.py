import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def patient_loss(params: Params, record: Array, outcome: Array) -> Array:
    """Return the squared error for one patient."""
    prediction = jnp.dot(params["output"], jnp.tanh(params["hidden"] @ record)) + params["bias"]
    return (prediction - outcome) ** 2


def patient_gradients(params: Params, records: Array, outcomes: Array) -> Params:
    """Return the gradient of each patient's loss, stacked along a new first axis."""
    return jax.vmap(jax.grad(patient_loss), in_axes=(None, 0, 0))(params, records, outcomes)


if __name__ == "__main__":
    params = {"hidden": jnp.eye(2, 3), "output": jnp.ones(2), "bias": jnp.array(0.0)}
    example = params, jnp.array([[1.0, 0.0, 0.5], [0.0, 2.0, 1.0]]), jnp.array([1.0, 0.0])
    print("eagerly:", patient_gradients(*example))
    print("under jit:", jax.jit(patient_gradients)(*example))
