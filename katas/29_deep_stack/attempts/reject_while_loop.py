# Small and right, but it cannot be trained.
# Fails: grad

import jax
import jax.numpy as jnp
from jax import Array, lax

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    def apply_layer(state):
        depth, audio, peaks = state
        layer = jax.tree.map(lambda stacked: stacked[depth], layers)
        audio = echo_layer(layer, audio, 2 ** (depth % 3))
        return depth + 1, audio, peaks.at[depth].set(jnp.abs(audio).max())

    count = len(layers["bias"])
    start = 0, audio, jnp.zeros(count)
    return lax.while_loop(lambda state: state[0] < count, apply_layer, start)[1:]
