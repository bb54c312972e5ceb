from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(background: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    followed, is_moving = background.copy(), np.zeros(background.shape, bool)
    for pixel in np.ndindex(background.shape):
        old, new = int(background[pixel]), int(frame[pixel])
        is_moving[pixel] = not old - 25 <= new <= old + 25
        if not is_moving[pixel]:
            followed[pixel] = old + (new > old) - (new < old)
    return followed, is_moving


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def scene(name: str, background: np.ndarray, frame: np.ndarray) -> Case:
        return Case(name, background.astype(np.uint8), frame.astype(np.uint8))

    shape = (2, size)
    porch = rng.integers(40, 216, shape)
    yield scene("dusk", porch, porch - rng.integers(1, 20, shape))
    yield scene("dawn", porch, porch + rng.integers(0, 20, shape))
    yield scene("changes at the threshold", porch, porch + rng.choice([-26, -25, 0, 25, 26], shape))
    stripes = rng.choice([0, 5, 250, 255], shape)
    yield scene("black turning white, and white black", stripes, 255 - stripes)
