import jax.numpy as jnp
from jax import Array

_windows: dict[int, Array] = {}


def hann_window(length: int) -> Array:
    if length not in _windows:
        phase = jnp.linspace(0.0, jnp.pi, length)
        _windows[length] = jnp.sin(phase) ** 2
    return _windows[length]


def frame_energy(frame: Array) -> Array:
    """Return the energy of one tapered audio frame."""
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([0.1, 0.8, -0.5, 0.3, 0.0])
    print("under jit:", jit(frame_energy)(example))
    print("eagerly:", frame_energy(example))
