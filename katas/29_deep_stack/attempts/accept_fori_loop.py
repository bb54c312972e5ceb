# Picks each layer by a traced index, and writes its peak into place.

import jax
import jax.numpy as jnp
from jax import Array, lax

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    def apply_layer(depth, state):
        audio, peaks = state
        layer = jax.tree.map(lambda stacked: stacked[depth], layers)
        audio = echo_layer(layer, audio, 1 << (depth % 3))
        return audio, peaks.at[depth].set(jnp.abs(audio).max())

    count = len(layers["bias"])
    return lax.fori_loop(0, count, apply_layer, (audio, jnp.zeros(count)))
