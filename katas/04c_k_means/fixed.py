import jax.numpy as jnp
from jax import Array


def squared_distances(points: Array, centres: Array) -> Array:
    """Return a table with a row for each point and a column for each centre."""
    offsets = points[:, None, :] - centres[None, :, :]
    return jnp.sum(offsets**2, axis=-1)


def nearest_centre(points: Array, centres: Array) -> Array:
    return jnp.argmin(squared_distances(points, centres), axis=1)


def moved_centre(points: Array, is_member: Array, centre: Array) -> Array:
    count = is_member.sum()
    total = jnp.where(is_member[:, None], points, 0.0).sum(axis=0)
    return jnp.where(count > 0, total / jnp.maximum(count, 1), centre)


def spread(points: Array, centres: Array) -> Array:
    """Return the mean squared distance from a point to its nearest centre."""
    return squared_distances(points, centres).min(axis=1).mean()


def refine(points: Array, centres: Array) -> tuple[Array, Array]:
    """Run one round of k-means, and return the new centres and their spread."""
    labels = nearest_centre(points, centres)
    moved = [moved_centre(points, labels == k, centres[k]) for k in range(len(centres))]
    centres = jnp.stack(moved)
    return centres, spread(points, centres)


if __name__ == "__main__":
    from jax import jit

    example = (
        jnp.array([[0.0, 0.0], [1.0, 0.0], [5.0, 5.0], [6.0, 4.0]]),
        jnp.array([[0.0, 1.0], [5.0, 4.0], [9.0, 9.0]]),
    )
    print("eagerly:", refine(*example))
    print("under jit:", jit(refine)(*example))
