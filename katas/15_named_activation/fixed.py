import functools

import jax
import jax.numpy as jnp
from jax import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


@functools.partial(jax.jit, static_argnames="activation")
def dense_layer(layer: dict[str, Array], inputs: Array, activation: str) -> Array:
    return ACTIVATIONS[activation](inputs @ layer["weights"] + layer["bias"])


def steering_angle(layers: list[dict[str, Array]], ranges: Array) -> Array:
    """Return the angle of each axle, between -1 and 1."""
    hidden = dense_layer(layers[0], ranges, "relu")
    return dense_layer(layers[1], hidden, "tanh")


if __name__ == "__main__":
    layer = {"weights": jnp.array([[0.5, -1.0], [0.2, 0.3]]), "bias": jnp.zeros(2)}
    example = [layer, layer], jnp.array([1.0, 2.0])
    print("eagerly:", steering_angle(*example))
    print("under jit:", jax.jit(steering_angle)(*example))
