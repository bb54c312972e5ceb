from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    """Return the mean lap time less the best, over the completed laps."""
    done = laps[:completed]
    return done.mean() - done.min()


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array([92.0, 90.5, 91.0, 0.0]), array(3)
    print("eagerly:", time_lost(*example))
    print("under jit:", jit(time_lost)(*example))
