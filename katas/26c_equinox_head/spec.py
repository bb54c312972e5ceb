from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(checkpoint: dict, clips: np.ndarray, wanted: np.ndarray) -> tuple[dict, float]:
    body, head = checkpoint["body"], checkpoint["head"]
    features = np.tanh(clips @ body["weight"].T + body["bias"])
    errors = features @ head["weight"].T + head["bias"] - wanted
    steps = 0.5 * 2 * errors / errors.size
    tuned = {"weight": head["weight"] - steps.T @ features, "bias": head["bias"] - steps.sum(0)}
    return {"body": body, "head": tuned}, np.mean(errors**2)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw(*shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape).round(1)

    for name, scale in (("a trained head", 1), ("a new head", 0)):
        body = {"weight": draw(3, 3), "bias": draw(3)}
        head = {"weight": scale * draw(2, 3), "bias": scale * draw(2)}
        yield Case(name, {"body": body, "head": head}, draw(size, 3), draw(size, 2))
