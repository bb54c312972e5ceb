import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxcrimes.course import Case

SHAPES = {"w1": (2, 3), "b1": (3,), "w2": (3, 1), "b2": (1,)}


def oracle(
    state: dict[str, Any], houses: np.ndarray, prices: np.ndarray, sold: np.ndarray
) -> tuple[dict[str, Any], dict[str, float]]:
    params, mse, sales = state["params"], 0.0, sold.sum()
    grads = {name: 0.02 * value * name.startswith("w") for name, value in params.items()}
    for house, price in zip(houses[sold], prices[sold], strict=True):
        hidden = np.tanh(house @ params["w1"] + params["b1"])
        error = (hidden @ params["w2"] + params["b2"]).item() - price
        mse += error**2 / sales
        slope = 2 * error / sales
        inner = slope * params["w2"].ravel() * (1 - hidden**2)
        grads["b2"] += slope
        grads["w2"] += slope * hidden.reshape(-1, 1)
        grads["b1"] += inner
        grads["w1"] += np.outer(house, inner)
    norm = math.hypot(*(number for value in grads.values() for number in value.flat))
    count = state["count"] + 1
    new: dict[str, Any] = {"params": {}, "mean": {}, "square": {}, "count": count}
    for name, value in grads.items():
        clipped = value * min(1, 2 / norm)
        mean = new["mean"][name] = 0.9 * state["mean"][name] + 0.1 * clipped
        square = new["square"][name] = 0.99 * state["square"][name] + 0.01 * clipped**2
        spread = np.sqrt(square / (1 - 0.99**count)) + 1e-8
        new["params"][name] = params[name] - 0.05 * mean / (1 - 0.9**count) / spread
    penalty = 0.01 * (np.square(params["w1"]).sum() + np.square(params["w2"]).sum())
    return new, {"loss": mse + penalty, "rmse": math.sqrt(mse)}


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def tree(low: float, high: float) -> dict[str, np.ndarray]:
        return {name: rng.uniform(low, high, shape).round(2) for name, shape in SHAPES.items()}

    def batch(name: str, dearest: float, sales: int) -> Case:
        state = {"params": tree(-0.5, 0.5), "mean": tree(-0.3, 0.3), "square": tree(0.01, 0.1)}
        houses, sold = rng.uniform(-2, 2, (size, 2)).round(1), rng.permutation(size) < sales
        prices = (rng.uniform(dearest / 4, dearest, size) * sold).round(2)
        return Case(name, {**state, "count": rng.integers(1, 20)}, houses, prices, sold)

    yield batch("dear houses, all sold", 9, size)
    yield batch("cheap houses, one unsold", 0.5, size - 1)
    yield batch("a single sale", 3, 1)
