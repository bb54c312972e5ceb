from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

BUOYS = np.array([[0, 0], [10, 0], [0, 10]])


def simulate(runs: int, cloud: np.ndarray, moves: np.ndarray, pings: np.ndarray) -> np.ndarray:
    """For each run and step: the estimate's x and y, and the effective number of particles."""
    rng, count, steps = np.random.default_rng(0), len(cloud), []
    clouds, weights = np.tile(cloud, (runs, 1, 1)), np.ones((runs, count))
    for move, heard in zip(moves, pings, strict=True):
        clouds = rng.normal(clouds + move, 0.3)
        for buoy, ping in zip(BUOYS[heard >= 0], heard[heard >= 0], strict=True):
            weights *= np.exp(-((np.linalg.norm(clouds - buoy, axis=2) - ping) ** 2) / 1.28)
        weights /= weights.sum(axis=1, keepdims=True)
        effective = 1 / (weights**2).sum(axis=1)
        steps.append(np.column_stack([np.einsum("rp,rpx->rx", weights, clouds), effective]))
        marks = (rng.random((runs, 1, 1)) + np.arange(count)[:, None]) / count
        chosen = (weights.cumsum(axis=1)[:, None, :-1] < marks).sum(axis=2)
        depleted = effective < count / 2
        clouds[depleted] = np.take_along_axis(clouds, chosen[..., None], axis=1)[depleted]
        weights[depleted] = 1
    return np.stack(steps, axis=1)


def judge_draws(draws: tuple[np.ndarray, np.ndarray], *arguments: np.ndarray) -> str | None:
    actual = np.dstack(draws)
    wanted = simulate(len(actual), *arguments)
    centre = wanted.mean(axis=0)
    for measure, ours, theirs in (
        ("average", wanted, actual),
        ("scatter", abs(wanted - centre), abs(actual - centre)),
    ):
        # Chance never parts two averages by 7 standard deviations, nor rounding by 0.001.
        limit = 0.001 + 7 * np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / len(actual))
        right, found = ours.mean(axis=0), theirs.mean(axis=0)
        for step, part in np.argwhere(~(abs(found - right) <= limit)):
            name = ("estimated x", "estimated y", "effective number of particles")[part]
            return (
                f"the {measure} of the {name} at step {step} is {found[step, part]:.2f}, and "
                f"should be near {right[step, part]:.2f}"
            )
    return None


def oracle(
    key: np.ndarray, cloud: np.ndarray, moves: np.ndarray, pings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    (run,) = simulate(1, cloud, moves, pings)
    return run[:, :2], run[:, 2]


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    start, moves = rng.uniform(3, 5, 2), rng.uniform(-0.5, 0.5, (size, 2)).round(1)
    track = start + moves.cumsum(axis=0)
    pings = np.linalg.norm(track[:, None] - BUOYS, axis=2).round(1)
    pings[1, rng.integers(3)], pings[2] = -1, -1
    yield Case("a dive with lost pings", key, rng.normal(start, 1, (12, 2)).round(1), moves, pings)
