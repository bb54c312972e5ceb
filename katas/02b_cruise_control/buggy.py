import jax.numpy as jnp
from jax import Array

MIN_GAP = 5.0
HEADWAY = 1.5
CRAWL = 2.0
FULL_BRAKE = -8.0


def safe_gap(speed: Array) -> Array:
    return max(MIN_GAP, HEADWAY * speed)


def is_emergency(gap: Array, speed: Array) -> Array:
    is_crawling = speed < CRAWL
    return gap < safe_gap(speed) / 2 and not is_crawling


def acceleration(gap: Array, speed: Array) -> Array:
    """Return the acceleration that the cruise control asks for."""
    following = 2.0 * jnp.tanh(gap / safe_gap(speed) - 1.0)
    return jnp.where(is_emergency(gap, speed), FULL_BRAKE, following)


if __name__ == "__main__":
    from jax import jit

    example = jnp.array(12.0), jnp.array(20.0)
    print("eagerly:", acceleration(*example))
    print("under jit:", jit(acceleration)(*example))
