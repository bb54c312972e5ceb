from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

Params = dict[str, np.ndarray]


def oracle(params: Params, records: np.ndarray, outcomes: np.ndarray) -> Params:
    rows: dict[str, list[np.ndarray]] = {name: [] for name in params}
    for record, outcome in zip(records, outcomes, strict=True):
        hidden = np.tanh(params["hidden"] @ record)
        slope = 2 * (params["output"] @ hidden + params["bias"] - outcome)
        rows["bias"].append(slope)
        rows["output"].append(slope * hidden)
        rows["hidden"].append(slope * np.outer(params["output"] * (1 - hidden**2), record))
    return {name: np.array(gradients) for name, gradients in rows.items()}


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw(*shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape).round(2)

    params = {"hidden": draw(2, 3), "output": draw(2), "bias": draw()}
    yield Case("a ward", params, draw(size, 3), draw(size))
    yield Case("patients with blank records", params, np.zeros((size, 3)), draw(size))
