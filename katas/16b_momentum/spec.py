import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxcrimes.course import Case


def numbers_in(tree: Any) -> list[float]:
    if isinstance(tree, dict | list | tuple):
        parts = tree.values() if isinstance(tree, dict) else tree
        return [number for part in parts for number in numbers_in(part)]
    return list(np.ravel(tree))


def combined(a: float, one: Any, b: float, other: Any) -> Any:
    """`a * one + b * other`, for trees."""
    if isinstance(one, dict):
        return {key: combined(a, one[key], b, other[key]) for key in one}
    if isinstance(one, list | tuple):
        return type(one)(combined(a, x, b, y) for x, y in zip(one, other, strict=True))
    return a * one + b * other


def oracle(params: Any, velocity: Any, grads: Any, max_norm: float) -> tuple[Any, Any]:
    norm = math.hypot(*numbers_in(grads))
    velocity = combined(0.9, velocity, max_norm / norm if norm > max_norm else 1, grads)
    return combined(1, params, -0.1, velocity), velocity


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def model(spread: float) -> Any:
        def draw(*shape: int) -> np.ndarray:
            return (spread * rng.uniform(-1, 1, shape) * np.ones(shape)).round(2)

        if size == 1:
            return {"gain": draw(), "layer": {"bias": draw(2), "weights": draw(2, 2)}}
        return [{"blocks": [(draw(3), draw(1, 3, 2))]}, draw(2)]

    for name, spread in (
        ("a large gradient", 9),
        ("a small gradient", 0.2),
        ("a gradient of zero", 0),
    ):
        yield Case(name, model(1), model(1), model(spread), round(rng.uniform(1, 2), 1))
