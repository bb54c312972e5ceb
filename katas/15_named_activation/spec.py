from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(layers: list[dict[str, np.ndarray]], ranges: np.ndarray) -> np.ndarray:
    first, second = layers
    hidden = [max(total, 0) for total in first["weights"].T.dot(ranges) + first["bias"]]
    return np.tanh(second["weights"].T.dot(hidden) + second["bias"])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def layer(inputs: int, outputs: int) -> dict[str, np.ndarray]:
        weights = rng.uniform(-1, 1, (inputs, outputs)).round(1)
        return {"weights": weights, "bias": rng.uniform(-1, 1, outputs).round(1)}

    yield Case("a corridor", [layer(size, 4), layer(4, 2)], rng.uniform(0, 2, size).round(1))
