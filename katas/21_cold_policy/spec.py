from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(values: np.ndarray, is_legal: np.ndarray, temperature: float) -> float:
    # Double precision holds exp(500), so the definition can be used as it stands.
    return np.average(values[is_legal], weights=np.exp(values[is_legal] / temperature))


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def position(name: str, centre: float, temperature: float, illegal: float) -> Case:
        is_legal = rng.permutation(size) > 0
        legal = centre + rng.uniform(-2, 2, size) * temperature
        return Case(name, np.where(is_legal, legal, illegal).round(2), is_legal, temperature)

    yield position("a warm policy", 0, round(rng.uniform(1, 3), 1), 2)
    yield position("a cold policy that is winning", rng.uniform(7, 9), 0.05, 0)
    yield position("a cold policy that is losing", rng.uniform(-9, -7), 0.05, -10)
    yield position("a cold policy whose best move is illegal", rng.uniform(-1, 1), 0.02, 10)
