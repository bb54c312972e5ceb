import jax
import jax.numpy as jnp
from jax import Array, lax

Params = dict[str, Array]


def echo_layer(layer: Params, audio: Array, reach: Array | int) -> Array:
    mixed = layer["now"] * audio + layer["past"] * jnp.roll(audio, reach) + layer["bias"]
    return audio + jnp.tanh(mixed)


def denoise_audio(layers: Params, audio: Array) -> tuple[Array, Array]:
    """Return the audio after the last layer, and its peak after each."""

    def apply_layer(audio: Array, inputs: tuple[Params, Array]) -> tuple[Array, Array]:
        layer, reach = inputs
        audio = echo_layer(layer, audio, reach)
        return audio, jnp.abs(audio).max()

    depths = jnp.arange(len(layers["bias"]))
    return lax.scan(apply_layer, audio, (layers, 2 ** (depths % 3)))


if __name__ == "__main__":
    layers = {"now": jnp.full(4, -0.3), "past": jnp.full(4, 0.2), "bias": jnp.zeros(4)}
    example = layers, jnp.array([0.0, 1.0, -1.0, 0.5, 0.0, 0.0])
    print("eagerly:", denoise_audio(*example))
    print("under jit:", jax.jit(denoise_audio)(*example))
