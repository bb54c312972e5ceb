import jax.numpy as jnp
from jax import Array


def hann_window(length: int) -> Array:
    phase = jnp.linspace(0.0, jnp.pi, length)
    return jnp.sin(phase) ** 2


def frame_energy(frame: Array) -> Array:
    """Return the energy of one tapered audio frame."""
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([0.1, 0.8, -0.5, 0.3, 0.0])
    print("under jit:", jit(frame_energy)(example))
    print("eagerly:", frame_energy(example))
