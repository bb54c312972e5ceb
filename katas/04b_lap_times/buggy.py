from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    """Return the mean lap time less the best, over the completed laps."""
    done = laps[:completed]
    return done.mean() - done.min()
