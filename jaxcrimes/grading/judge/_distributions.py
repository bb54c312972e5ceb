"""Sums up many draws of a result, so that a handout can compare them with the model answer's."""

from __future__ import annotations

import numpy as np

from jaxcrimes.course import Rules
from jaxcrimes.grading._trees import Tree, flatten, leaf_names

_MOST_NUMBERS = 48
# In percent. Chance parts a share in two sets of 3,000 draws by as much once in a billion.
_MARGIN = 8

# For some of the numbers in a result: the percentiles of each, and how often each pair is high.
Distribution = tuple[np.ndarray, np.ndarray]


def distribution(draws: Tree, rules: Rules) -> Distribution:
    """Each leaf has a row for each draw."""
    _, numbers = _numbers(draws)
    percentiles = np.percentile(numbers, range(101), axis=0, method="nearest")
    return percentiles, _both_high(numbers, percentiles[50], rules)


def departure(draws: Tree, model: Distribution, rules: Rules) -> str:
    """Where the draws are surely not distributed as the model answer's, or ""."""
    (names, numbers), (percentiles, both_high) = _numbers(draws), model
    for rank in (50, 10, 90, 30, 70):
        own = np.percentile(numbers, rank, axis=0, method="nearest")
        low, usual, high = percentiles[[rank - _MARGIN, rank, rank + _MARGIN]]
        is_near = (low - _slack(low, rules) <= own) & (own <= high + _slack(high, rules))
        for at in np.flatnonzero(np.isfinite(low + high) & ~is_near):
            return (
                f"the {rank}th percentile of `{names[at]}` is {own[at]:.3g}, and the model "
                f"answer's is {usual[at]:.3g}"
            )
    shares = _both_high(numbers, percentiles[50], rules)
    for one, other in np.argwhere(np.triu(abs(shares - both_high), 1) > _MARGIN / 100):
        return (
            f"`{names[one]}` and `{names[other]}` are both above their medians "
            f"{shares[one, other]:.0%} of the time, and in the model answer "
            f"{both_high[one, other]:.0%}"
        )
    return ""


def _numbers(draws: Tree) -> tuple[list[str], np.ndarray]:
    """Their names, and a column for each."""
    skeleton, leaves = flatten(draws)
    places = [
        (name + str(list(index)) * bool(index), leaf[:, *index])
        for name, leaf in zip(leaf_names(skeleton, "result"), leaves, strict=True)
        for index in np.ndindex(leaf.shape[1:])
    ]
    names, columns = zip(*places[:: len(places) // _MOST_NUMBERS + 1], strict=True)
    return list(names), np.column_stack([column.real.astype(np.float32) for column in columns])


def _both_high(numbers: np.ndarray, medians: np.ndarray, rules: Rules) -> np.ndarray:
    is_high = (numbers > medians + _slack(medians, rules)).astype(np.float32)
    return np.asarray(is_high.T @ is_high / len(numbers))


def _slack(values: np.ndarray, rules: Rules) -> np.ndarray:
    """A value that is drawn again and again may be rounded otherwise in another right answer."""
    return np.asarray(rules.atol + rules.rtol * abs(values))
