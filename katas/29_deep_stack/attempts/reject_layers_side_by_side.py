# `vmap` gives each layer the input, and not the layer before's output.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    reaches = 2 ** (jnp.arange(len(layers["bias"])) % 3)
    outputs = jax.vmap(echo_layer, in_axes=(0, None, 0))(layers, audio, reaches)
    return outputs[-1], jnp.abs(outputs).max(axis=1)
