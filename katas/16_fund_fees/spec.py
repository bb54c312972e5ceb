from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(fund: dict[str, float], returns: np.ndarray) -> dict[str, float]:
    value, mark = fund["value"], fund["high_water"]
    for growth in returns:
        value += value * growth
        if value > mark:
            value = mark = mark + (value - mark) * (1 - fund["fee_rate"])
    return {"value": value, "high_water": mark, "fee_rate": fund["fee_rate"]}


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def years(name: str, worst: float, best: float) -> Case:
        value, mark, rate = rng.uniform([8, 10, 0.1], [10, 11, 0.4]).round(2)
        fund = {"value": value, "high_water": mark, "fee_rate": rate}
        return Case(name, fund, rng.uniform(worst, best, size).round(2))

    yield years("good years", 0.1, 0.4)
    yield years("bad years", -0.2, 0)
    yield years("mixed years", -0.3, 0.5)
