# Shapes are static already, so the helper can work the tile out.


import jax
from jax import Array

TILES_PER_SIDE = 2


@jax.jit
def tile_contrast(photo: Array) -> Array:
    height, width = (side // TILES_PER_SIDE for side in photo.shape)
    tiles = photo.reshape(-1, height, photo.shape[1] // width, width)
    brightest, darkest = tiles.max(axis=(1, 3)), tiles.min(axis=(1, 3))
    return (brightest - darkest) / (brightest + darkest)


def focus_map(photo: Array) -> Array:
    return tile_contrast(photo)
