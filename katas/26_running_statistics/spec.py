from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(variables: dict, batch: np.ndarray) -> tuple[dict, np.ndarray]:
    dense, norm = variables["params"]["dense"], variables["params"]["norm"]
    hidden = batch @ dense["kernel"] + dense["bias"]
    seen = {"mean": hidden.mean(axis=0), "var": hidden.var(axis=0)}
    standard = (hidden - seen["mean"]) / np.sqrt(seen["var"] + 1e-5)
    old = variables["batch_stats"]["norm"]
    new = {name: 0.9 * old[name] + 0.1 * seen[name] for name in old}
    outputs = np.tanh(norm["scale"] * standard + norm["bias"])
    return {"params": variables["params"], "batch_stats": {"norm": new}}, outputs


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw(low: float, high: float, *shape: int) -> np.ndarray:
        return rng.uniform(low, high, shape).round(1)

    for name, offset in (("a centred signal", 0), ("a signal with an offset", 1)):
        params = {
            "dense": {"kernel": draw(0.2, 1, 3, 2), "bias": draw(-1, 1, 2)},
            "norm": {"scale": draw(0.5, 1.5, 2), "bias": draw(-0.5, 0.5, 2)},
        }
        statistics = {"norm": {"mean": draw(-1, 1, 2), "var": draw(0.5, 2, 2)}}
        # The ramp keeps the variance well above zero.
        batch = draw(-1, 1, size, 3) + np.linspace(-2, 2, size)[:, None] + offset
        yield Case(name, {"params": params, "batch_stats": statistics}, batch)
