"""The points that a verdict earns: all or none, or a share for each check and group passed."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Mapping
from fractions import Fraction

from jaxcrimes.course import Kata
from jaxcrimes.errors import UsageError, did_you_mean
from jaxcrimes.grading.checks import CHECKS
from jaxcrimes.records import GroupResult, Verdict

_EXAMPLE = "Write weights as `jit=1,values=3`."
_MOST_PERCENT_IF_FAILED = 99


def rescore(verdict: Verdict, kata: Kata, weights: Mapping[str, float] | None = None) -> Verdict:
    """The verdict with the score that `weights` give it; by default, the kata's own weights.

    A failed answer earns the share of the weight that lies on the checks that it passed, and a
    check that is not named weighs nothing. It earns nothing if it is the starter, or still commits
    the kata's crime, and it never earns all the points. Each group of cases earns its own points
    in this way.
    """
    score = kata.points * _share(verdict, kata, kata.weights if weights is None else weights)
    if not verdict.passed:
        # In whole hundredths, so that rounding it to two decimals cannot give full marks.
        score = min(score, math.floor(round(_MOST_PERCENT_IF_FAILED * kata.points, 6)) / 100)
    return dataclasses.replace(verdict, score=score, max_score=kata.points)


def _share(verdict: Verdict, kata: Kata, weights: Mapping[str, float]) -> float:
    if verdict.status != "failed":
        return verdict.passed
    if verdict.untouched or any(found.crime == kata.crime_slug for found in verdict.findings):
        return 0
    # A verdict that an earlier release stored has its checks' titles, and no keys.
    keys = {check.title.format(function=kata.function): key for key, check in CHECKS.items()}
    order = [check.key or keys.get(check.name, "") for check in verdict.checks]
    if not verdict.groups:
        passed = [k for k, c in zip(order, verdict.checks, strict=True) if c.status == "passed"]
        return _weighed(passed, order, weights)

    def share(group: GroupResult) -> float:
        if group.check not in order:
            return group.status == "passed"
        return _weighed(order[: order.index(group.check)], order, weights)

    earned = math.fsum(group.points * share(group) for group in verdict.groups)
    return earned / math.fsum(group.points for group in verdict.groups)


def _weighed(passed: list[str], checks: list[str], weights: Mapping[str, float]) -> float:
    # Fractions, since a sum of floats can overflow, or lose a small weight.
    total = sum(Fraction(weights.get(key, 0)) for key in checks)
    earned = [Fraction(weights[key]) for key in passed if weights.get(key)]
    if earned and sum(earned) == total:
        # It fails beyond the last weight, so it comes halfway between failing there and passing.
        earned[-1] /= 2
    return float(sum(earned) / total) if total else 0


def parse_weights(text: str) -> dict[str, float]:
    """Weights as a flag gives them, such as `jit=1,values=3`. UsageError if they make no sense."""
    weights: dict[str, float] = {}
    for pair in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*[=:]\s*", "=", text.lower()))):
        key, _, number = pair.partition("=")
        try:
            weight = float(number.removesuffix("%"))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise UsageError(f"`{pair}` does not give a check a weight of 0 or more.", _EXAMPLE)
        if key not in CHECKS:
            choices = f"{did_you_mean(key, CHECKS)}The checks are {', '.join(CHECKS)}."
            raise UsageError(f"There is no check `{key}`.", choices)
        if key in weights:
            raise UsageError(f"The check `{key}` is weighed twice.", "Keep one of the two.")
        weights[key] = weight
    if not any(weights.values()):
        raise UsageError("No check has a weight above 0.", _EXAMPLE)
    return weights
