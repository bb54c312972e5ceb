from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

Params = dict[str, np.ndarray]


def oracle(
    params: Params, inputs: np.ndarray, labels: np.ndarray, rate: float
) -> tuple[Params, dict[str, float]]:
    stepped = {name: value.copy() for name, value in params.items()}
    losses, hits, share = [], [], rate / len(labels)
    for example, label in zip(inputs, labels, strict=True):
        hidden = np.tanh(example @ params["hidden"])
        scores = hidden @ params["output"] + params["bias"]
        log_total = np.logaddexp.reduce(scores)
        losses.append(log_total - scores[label])
        hits.append(scores[label] == max(scores))
        error = np.exp(scores - log_total) - np.eye(3)[label]
        stepped["bias"] -= share * error
        stepped["output"] -= share * np.outer(hidden, error)
        stepped["hidden"] -= share * np.outer(example, params["output"] @ error * (1 - hidden**2))
    return stepped, {"loss": np.mean(losses), "accuracy": np.mean(hits)}


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def batch(name: str, bias: np.ndarray) -> Case:
        hidden, output = rng.uniform(-1, 1, (2, 2)), rng.uniform(-1, 1, (2, 3))
        # The bias is not rounded, so that no two scores tie.
        params = {"hidden": hidden.round(2), "output": output.round(2), "bias": bias}
        inputs, labels = rng.uniform(-2, 2, (size, 2)).round(1), rng.integers(3, size=size)
        return Case(name, params, inputs, labels, round(rng.uniform(0.2, 1), 1))

    yield batch("a new model", rng.uniform(-1, 1, 3))
    yield batch("an overconfident model", rng.permutation([120.0, 0.0, -120.0]))
