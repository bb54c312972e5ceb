# Each side is a static argument of its own.

import functools

import jax
from jax import Array

TILES_PER_SIDE = 2


@functools.partial(jax.jit, static_argnums=(1, 2))
def tile_contrast(photo: Array, height: int, width: int) -> Array:
    tiles = photo.reshape(-1, height, photo.shape[1] // width, width)
    brightest, darkest = tiles.max(axis=(1, 3)), tiles.min(axis=(1, 3))
    return (brightest - darkest) / (brightest + darkest)


def focus_map(photo: Array) -> Array:
    return tile_contrast(photo, *[side // TILES_PER_SIDE for side in photo.shape])
