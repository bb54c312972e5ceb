import jax
import jax.numpy as jnp
from jax import Array

DELAY_RATE = 2.0


def delayed(sound: Array, delay: Array) -> Array:
    times = jnp.arange(len(sound))
    return jnp.interp(times - delay, times, sound)


def mismatch(delay: Array, near: Array, far: Array) -> Array:
    return jnp.mean((delayed(near, delay) - far) ** 2)


def refine_delay(delay: Array, near: Array, far: Array) -> Array:
    """Return the delay after one step of gradient descent."""
    return delay - DELAY_RATE * jax.grad(mismatch)(delay, near, far)


if __name__ == "__main__":
    # The true delay is 2 samples, so a step from 1.25 should go up.
    near, far = jnp.array([0.0, 0.4, 0.8, 1.0, 0.8]), jnp.array([0.0, 0.0, 0.0, 0.4, 0.8])
    example = jnp.array(1.25), near, far
    print("eagerly:", refine_delay(*example))
    print("under jit:", jax.jit(refine_delay)(*example))
