from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(checkpoint: dict, readings: np.ndarray, flows: np.ndarray) -> tuple[dict, np.ndarray]:
    # The offset is the last weight, against an input of ones.
    weights, mean = np.append(checkpoint["gain"], checkpoint["offset"]), checkpoint["mean"]
    momentum, losses = 0.0, []
    for batch, wanted in zip(readings, flows, strict=True):
        mean = mean + 0.2 * (batch.mean(axis=0) - mean)
        inputs = np.column_stack([batch - mean, np.ones(len(batch))])
        errors = inputs @ weights - wanted
        losses.append(np.mean(errors**2))
        momentum = 0.9 * momentum + 2 * errors @ inputs / len(batch)
        weights = weights - 0.1 * momentum
    return {"gain": weights[:2], "offset": weights[2], "mean": mean}, np.array(losses)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw(*shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape).round(1)

    checkpoint = {"gain": draw(2), "offset": draw(), "mean": draw(2)}
    yield Case("a day's readings", checkpoint, 1 + draw(size, 4, 2), 2 + draw(size, 4))
