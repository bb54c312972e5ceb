# A function is no more an array than its name is.
# Fails: eager


import jax
import jax.numpy as jnp
from jax import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


@jax.jit
def dense_layer(layer: dict[str, Array], inputs: Array, activation) -> Array:
    return activation(inputs @ layer["weights"] + layer["bias"])


def steering_angle(layers: list[dict[str, Array]], ranges: Array) -> Array:
    hidden = dense_layer(layers[0], ranges, ACTIVATIONS["relu"])
    return dense_layer(layers[1], hidden, ACTIVATIONS["tanh"])
