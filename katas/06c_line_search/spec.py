from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def _height(x: float, y: float) -> float:
    return (x - 1) ** 2 + 5 * (x * x - y) ** 2


def _gradient(x: float, y: float) -> np.ndarray:
    return np.array([2 * (x - 1) + 20 * x * (x * x - y), 10 * (y - x * x)])


def _margins(point: np.ndarray, direction: np.ndarray) -> dict[float, float]:
    promised = abs(_gradient(*point) @ direction)
    return {
        step: _height(*point) - step * promised / 10 - _height(*(point + step * direction))
        for step in (1.0, 0.3, 0.1, 0.03, 0.01)
    }


def oracle(point: np.ndarray, direction: np.ndarray) -> tuple:
    step = next((step for step, margin in _margins(point, direction).items() if margin >= 0), 0.0)
    return point + step * direction, step


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def search(name: str, downhill: float) -> Case:
        # A step that only just passes or fails would be decided by rounding.
        while True:
            point = rng.uniform(-1.5, 1.5, 2).round(2)
            direction = (-downhill * _gradient(*point)).round(2)
            if min(map(abs, _margins(point, direction).values())) > 1e-3:
                return Case(name, point, direction)

    yield search("the steepest way down", 1)
    yield search("a cautious direction", 0.02)
    yield search("a direction that leads uphill", -0.02)
