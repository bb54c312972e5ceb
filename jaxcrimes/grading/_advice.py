"""What a verdict advises. A kata's own change is kept for its hints."""

from __future__ import annotations

import dataclasses

from jaxcrimes.course import Kata
from jaxcrimes.crimes import FOLLOW_THE_SHAPE, SEE_THE_HINTS
from jaxcrimes.records import Finding

_LOOP_WITH_A_GRADIENT = (
    "This kata checks gradients, so the number of steps must be static. Run `jax.lax.scan` over "
    "the most steps that there can be, and mask those that do not count."
)


def _is_the_exercise(finding: Finding, kata: Kata) -> bool:
    is_given = finding.excerpt is not None and finding.excerpt.text in kata.starter.splitlines()
    if finding.fix_kind in ("respelling", "undoing") and not is_given:
        return False  # On a line of the learner's own, such advice gives nothing away.
    is_unlisted = kata.is_capstone and kata.starts_from == "mistake" and not kata.other_crimes
    return is_unlisted or finding.crime in (kata.crime_slug, *kata.other_crimes)


def advised(finding: Finding, kata: Kata) -> Finding:
    if _is_the_exercise(finding, kata):
        fix = FOLLOW_THE_SHAPE if finding.crime == "shape-mismatch" else SEE_THE_HINTS
    elif "grad" in kata.rules.transforms and finding.fix_kind == "dynamic-loop":
        fix = _LOOP_WITH_A_GRADIENT
    else:
        return finding
    return dataclasses.replace(finding, fix=fix, fix_kind="other")
