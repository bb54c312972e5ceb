from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

Params = dict[str, np.ndarray]
SHAPES = {"w1": (2, 8), "b1": (8,), "w2": (8,), "b2": ()}
PARTS, BATCH = 64, 16


def part_losses(params: Params, parts: np.ndarray, faulty: np.ndarray) -> np.ndarray:
    """For each run's parameters, the loss of each part."""
    hidden = np.tanh(parts @ params["w1"] + params["b1"][:, None])
    scores = np.einsum("rpu,ru->rp", hidden, params["w2"]) + params["b2"][:, None]
    return np.logaddexp(0, np.where(faulty, -scores, scores))


def judge_draws(
    draws: tuple[Params, np.ndarray], parts: np.ndarray, faulty: np.ndarray, rates: np.ndarray
) -> str | None:
    params, losses = draws
    final = part_losses(params, parts, faulty)
    if not (np.isfinite(losses).all() and np.isfinite(final).all()):
        return "training blows up, to NaN or infinity"
    if np.ptp(params["w1"], axis=2).max() < 1e-4:
        return "all the hidden units end alike. Units that start alike get the same updates"
    if np.ptp(losses[:, 0]) == 0:
        return "the first loss is always the same. Draw the parameters from `key`"
    # At a rate of zero the parameters rest, so these losses differ only by their batches.
    resting = losses[:, rates == 0]
    if (resting.std(axis=1) < 1e-4 * resting.mean(axis=1)).all():
        return (
            "the loss stays the same from step to step once the rate is 0. With a new batch of "
            f"{BATCH} parts for each step, it would vary"
        )
    if not 0.8 < (ratio := (resting.mean(axis=1) / final.mean(axis=1)).mean()) < 1.25:
        return (
            f"the last losses are {ratio:.2g} times the mean loss of the parameters that it "
            "returns. So the losses are not those of these parameters. Check that each step takes "
            "its loss and gradient at the newest parameters, that it returns the last ones, and "
            "that a batch's loss is a mean"
        )
    # A right answer is unlucky with about one key in 3,000.
    if (stuck := np.sum(final.mean(axis=1) >= 0.1)) > 2:
        return (
            f"training fails {stuck} times to bring the loss over all the parts under 0.1. On "
            f"average the batches' losses go from {losses[:, 0].mean():.2f} to "
            f"{resting.mean():.2f}. {what_to_check(params, losses)}"
        )
    if not 0.5 < (spread := (resting.var(axis=1) / final.var(axis=1)).mean() * BATCH) < 1.6:
        how = "more" if spread > 1 else "less"
        return f"once the rate is 0, the losses vary {how} than those of batches of {BATCH} parts"
    return None


def what_to_check(params: Params, losses: np.ndarray) -> str:
    if still := [name for name in ("b1", "b2") if not params[name].any()]:
        return f"`{still[0]}` is still zero, so no update reaches it"
    if losses[:, -1].mean() > losses[:, 0].mean():
        return "Check that each step goes against the gradient, and by its own rate"
    return "Check that each score meets its own part's label, and that every parameter is updated"


def oracle(
    key: np.ndarray, parts: np.ndarray, faulty: np.ndarray, rates: np.ndarray
) -> tuple[Params, np.ndarray]:
    """Only the shapes count."""
    return {name: np.zeros(shape) for name, shape in SHAPES.items()}, np.zeros(len(rates))


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    # They are sorted by label and by angle, so that a slice is no fair batch.
    faulty = np.repeat([0.0, 1.0], PARTS // 2)
    angles = np.linspace(0, 4 * np.pi, PARTS) + rng.uniform(0, 0.2, PARTS)
    radii = rng.uniform(0.1, 0.7, PARTS) + 1.4 * faulty
    parts = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    rates = np.linspace(rng.uniform(0.8, 1), -0.25, size).clip(0)
    yield Case("a day's parts", key, parts.round(2), faulty, rates.round(3))
