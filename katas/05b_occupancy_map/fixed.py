import jax.numpy as jnp
from jax import Array

HIT = 0.75
FREE = -2.0


def add_hits(log_odds: Array, hits: Array) -> Array:
    return log_odds.at[hits].add(HIT)


def clear_road(log_odds: Array, is_road: Array) -> Array:
    return jnp.where(is_road, FREE, log_odds)


def update_map(log_odds: Array, hits: Array, is_road: Array) -> Array:
    """Return the map after one lidar scan."""
    log_odds = add_hits(log_odds, hits)
    return clear_road(log_odds, is_road)


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array([0.0, 0.0, 0.0]), array([0, 2, 0]), array([False, False, True])
    print("eagerly:", update_map(*example))
    print("under jit:", jit(update_map)(*example))
