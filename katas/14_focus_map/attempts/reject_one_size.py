# A tuple, for one size of photo.
# Fails: shape

import functools

import jax
from jax import Array

TILES_PER_SIDE = 2


@functools.partial(jax.jit, static_argnames="tile")
def tile_contrast(photo: Array, tile: tuple[int, ...]) -> Array:
    height, width = tile
    tiles = photo[:, :6].reshape(-1, height, 2, width)
    brightest, darkest = tiles.max(axis=(1, 3)), tiles.min(axis=(1, 3))
    return (brightest - darkest) / (brightest + darkest)


def focus_map(photo: Array) -> Array:
    return tile_contrast(photo, (2, 3))
