from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(params: dict, batches: np.ndarray, targets: np.ndarray) -> tuple[dict, np.ndarray]:
    # The bias is the last column, against an input of ones.
    table = np.column_stack([params["weight"], params["bias"]])
    mean, square, losses = 0.0, 0.0, []
    for count, (batch, wanted) in enumerate(zip(batches, targets, strict=True), 1):
        inputs = np.column_stack([batch, np.ones(len(batch))])
        errors = inputs @ table.T - wanted
        losses.append(np.mean(errors**2))
        slope = 2 * errors.T @ inputs / errors.size
        slope /= max(1, np.linalg.norm(slope))
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        direction = mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)
        table = table - 0.1 * (direction + 0.05 * table)
    return {"weight": table[:, :-1], "bias": table[:, -1]}, np.array(losses)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    for name, scale in (("small gradients", 0.4), ("gradients that are clipped", 2)):
        weight, bias = rng.uniform(-1, 1, (2, 3)).round(1), rng.uniform(-1, 1, 2).round(1)
        batches = scale * rng.uniform(-1, 1, (size, 5, 3))
        errors = scale * rng.uniform(-2, 2, (size, 5, 2))
        # Adam's first step is the gradient's sign, so none may be near zero.
        batches[0], errors[0] = abs(batches[0]), abs(errors[0])
        yield Case(
            name, {"weight": weight, "bias": bias}, batches, batches @ weight.T + bias + errors
        )
