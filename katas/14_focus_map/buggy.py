import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array

TILES_PER_SIDE = 2


@functools.partial(jax.jit, static_argnames="tile")
def tile_contrast(photo: Array, tile: Sequence[int]) -> Array:
    height, width = tile
    tiles = photo.reshape(-1, height, photo.shape[1] // width, width)
    brightest, darkest = tiles.max(axis=(1, 3)), tiles.min(axis=(1, 3))
    return (brightest - darkest) / (brightest + darkest)


def focus_map(photo: Array) -> Array:
    """Return the contrast of each tile of the photo."""
    return tile_contrast(photo, [side // TILES_PER_SIDE for side in photo.shape])


if __name__ == "__main__":
    example = (jnp.arange(1.0, 25.0).reshape(4, 6),)
    print("eagerly:", focus_map(*example))
    print("under jit:", jax.jit(focus_map)(*example))
