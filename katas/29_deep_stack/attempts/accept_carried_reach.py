# Carries the reach, and finds the peaks afterwards.

import jax.numpy as jnp
from jax import Array, lax

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    def apply_layer(state, layer):
        audio, reach = state
        audio = echo_layer(layer, audio, reach)
        return (audio, jnp.where(reach == 4, 1, 2 * reach)), audio

    (audio, _), history = lax.scan(apply_layer, (audio, 1), layers)
    return audio, jnp.abs(history).max(axis=1)
