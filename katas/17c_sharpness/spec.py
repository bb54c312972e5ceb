from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

Params = dict[str, np.ndarray]


def oracle(params: Params, direction: Params, inputs: np.ndarray, targets: np.ndarray) -> Params:
    # After a tiny imaginary step, the gradient's imaginary part is its derivative that way.
    hidden, output = (params[name] + 1e-20j * direction[name] for name in ("hidden", "output"))
    units = np.tanh(inputs @ hidden)
    slopes = 2 * (units @ output - targets) / len(targets)
    grads = {
        "hidden": inputs.T @ (np.outer(slopes, output) * (1 - units**2)),
        "output": slopes @ units,
    }
    return {name: grad.imag / 1e-20 for name, grad in grads.items()}


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw(*shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape).round(1)

    for name, length in (("a direction", 1), ("a long direction", 30), ("no direction", 0)):
        params = {"hidden": draw(2, size), "output": draw(size)}
        direction = {"hidden": length * draw(2, size), "output": length * draw(size)}
        yield Case(name, params, direction, draw(4, 2), 2 * draw(4))
