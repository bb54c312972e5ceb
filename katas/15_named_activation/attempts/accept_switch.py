# A number can be traced, and can choose a branch.


import jax
import jax.numpy as jnp
from jax import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


@jax.jit
def dense_layer(layer: dict[str, Array], inputs: Array, activation: int) -> Array:
    return jax.lax.switch(
        activation, list(ACTIVATIONS.values()), inputs @ layer["weights"] + layer["bias"]
    )


def steering_angle(layers: list[dict[str, Array]], ranges: Array) -> Array:
    hidden = dense_layer(layers[0], ranges, 0)
    return dense_layer(layers[1], hidden, 1)
