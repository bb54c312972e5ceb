# Drops the argument, and with it the choice.
# Fails: values


import jax
import jax.numpy as jnp
from jax import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


@jax.jit
def dense_layer(layer: dict[str, Array], inputs: Array) -> Array:
    return ACTIVATIONS["tanh"](inputs @ layer["weights"] + layer["bias"])


def steering_angle(layers: list[dict[str, Array]], ranges: Array) -> Array:
    hidden = dense_layer(layers[0], ranges)
    return dense_layer(layers[1], hidden)
