"""What a verdict advises. A kata's own change is kept for its hints."""

from __future__ import annotations

import dataclasses
import re

from jaxcrimes.course import Kata
from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.records import Finding

SEE_THE_HINTS = (
    "Finding the change is this kata's exercise. Its hints lead there, a step at a time."
)
_LOOP_WITH_A_GRADIENT = (
    "This kata checks gradients, so the number of steps must be static. Run `jax.lax.scan` over "
    "the most steps that there can be, and mask those that do not count."
)
# On a line of the learner's own, their advice takes back a dodge or translates a spelling.
_NO_SPOILER = re.compile(r"static-kata-argument|key-arithmetic|torch-.*")


def _is_the_exercise(finding: Finding, kata: Kata) -> bool:
    is_given = finding.excerpt is not None and finding.excerpt.text in kata.starter.splitlines()
    if _NO_SPOILER.fullmatch(finding.rule) and not is_given:
        return False
    is_unlisted = kata.is_capstone and not kata.other_crimes
    return is_unlisted or finding.crime in (kata.crime.slug, *kata.other_crimes)


def advised(finding: Finding, kata: Kata) -> Finding:
    if _is_the_exercise(finding, kata):
        fix = FOLLOW_THE_SHAPE if finding.crime == "shape-mismatch" else SEE_THE_HINTS
    elif "grad" in kata.rules.transforms and re.search(r"(fori|while)_loop", finding.fix):
        fix = _LOOP_WITH_A_GRADIENT
    else:
        return finding
    return dataclasses.replace(finding, fix=fix)
