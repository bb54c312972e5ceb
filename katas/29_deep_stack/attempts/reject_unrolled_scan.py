# A `scan` that is unrolled whole is the same huge program.
# Fails: graph

import jax.numpy as jnp
from jax import Array, lax

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    def apply_layer(audio: Array, inputs: tuple[Params, Array]) -> tuple[Array, Array]:
        layer, reach = inputs
        audio = echo_layer(layer, audio, reach)
        return audio, jnp.abs(audio).max()

    depths = jnp.arange(len(layers["bias"]))
    return lax.scan(apply_layer, audio, (layers, 2 ** (depths % 3)), unroll=True)
