"""A pure callback is run only for its result. This one has none, so JAX leaves it out."""

import jax

speeds = []


@jax.jit
def brake(speed):
    jax.pure_callback(speeds.append, None, speed)
    return 0.5 * speed


print(brake(6.0), len(speeds))
