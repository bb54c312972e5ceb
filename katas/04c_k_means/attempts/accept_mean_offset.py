# An empty cluster has a mean offset of zero.

import jax.numpy as jnp
from jax import Array


def squared_distances(points: Array, centres: Array) -> Array:
    offsets = points[:, None, :] - centres[None, :, :]
    return jnp.sum(offsets**2, axis=-1)


def nearest_centre(points: Array, centres: Array) -> Array:
    return jnp.argmin(squared_distances(points, centres), axis=1)


def moved_centre(points: Array, is_member: Array, centre: Array) -> Array:
    return centre + is_member @ (points - centre) / jnp.maximum(is_member.sum(), 1)


def spread(points: Array, centres: Array) -> Array:
    return squared_distances(points, centres).min(axis=1).mean()


def refine(points: Array, centres: Array) -> tuple[Array, Array]:
    labels = nearest_centre(points, centres)
    moved = [moved_centre(points, labels == k, centres[k]) for k in range(len(centres))]
    centres = jnp.stack(moved)
    return centres, spread(points, centres)
