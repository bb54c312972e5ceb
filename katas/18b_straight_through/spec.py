from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def level_of(ratio: float) -> int:
    return min(range(-3, 4), key=lambda level: abs(level - ratio))


def oracle(weights: np.ndarray, spacing: float) -> np.ndarray:
    return np.array([level_of(weight / spacing) * spacing for weight in weights])


def gradient(slopes: np.ndarray, weights: np.ndarray, spacing: float) -> tuple[np.ndarray, float]:
    by_weights, by_spacing = np.zeros_like(weights), 0.0
    for index, ratio in enumerate(weights / spacing):
        by_spacing += slopes[index] * level_of(ratio)
        if -3 < ratio < 3:
            by_weights[index] = slopes[index]
            by_spacing -= slopes[index] * ratio
    return by_weights, by_spacing


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def near(name: str, levels: list[int]) -> Case:
        # Never halfway between two levels, nor on the outermost.
        ratios = rng.choice(levels, size) + rng.uniform(0.1, 0.4, size) * rng.choice([-1, 1], size)
        spacing = round(rng.uniform(0.3, 0.9), 1)
        return Case(name, (ratios * spacing).round(2), spacing)

    yield near("small weights", [-2, -1, 0, 1, 2])
    yield near("weights near the outermost levels", [-3, 3])
    yield near("weights far out of range", [-9, -4, 4, 6])
    yield Case("weights of zero", np.zeros(size), round(rng.uniform(0.3, 0.9), 1))
