# The name never crosses a jit.


import jax
import jax.numpy as jnp
from jax import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


def dense_layer(layer: dict[str, Array], inputs: Array, activation: str) -> Array:
    return ACTIVATIONS[activation](inputs @ layer["weights"] + layer["bias"])


@jax.jit
def steering_angle(layers: list[dict[str, Array]], ranges: Array) -> Array:
    hidden = dense_layer(layers[0], ranges, "relu")
    return dense_layer(layers[1], hidden, "tanh")
