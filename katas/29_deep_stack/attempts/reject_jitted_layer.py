# The layer is traced once, but XLA still gets a call for each.
# Fails: graph

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


@jax.jit
def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    peaks = []
    for depth in range(len(layers["bias"])):
        layer = {name: stacked[depth] for name, stacked in layers.items()}
        audio = echo_layer(layer, audio, 2 ** (depth % 3))
        peaks.append(jnp.abs(audio).max())
    return audio, jnp.stack(peaks)
