"""Compares the structure, shapes and dtypes of a result with the oracle's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.grading._evidence import Evidence, Problem
from jaxcrimes.grading._trees import flatten
from jaxcrimes.grading.judge._programs import distrusting
from jaxcrimes.grading.judge._wording import describe, leaf_names
from jaxcrimes.records import Finding


def wrong_form(
    skeleton: Any, leaves: Sequence[Any], expected: Any, given: str, evidence: Evidence
) -> Problem | None:
    """`given` describes the call, and begins the message."""
    wanted_skeleton, wanted_leaves = flatten(expected)
    line = evidence.returned_at
    if skeleton != wanted_skeleton or len(leaves) != len(wanted_leaves):
        with distrusting():
            found = describe(skeleton)
        advice = "Is a `return` missing?" if skeleton is None else "Read the contract again."
        message = f"It must return {describe(wanted_skeleton)}, but returns {found}. {advice}"
        return Problem("shape", message, line)
    names = leaf_names(skeleton, "result")
    for position, (name, leaf, wanted) in enumerate(zip(names, leaves, wanted_leaves, strict=True)):
        subject = "the result" if name == "result" else f"`{name}`"
        if tuple(leaf.shape) != wanted.shape:
            message = f"{given}, {subject} must have shape {wanted.shape}, but has {leaf.shape}."
            return _wrong_shape(message, position, evidence)
        if leaf.dtype != wanted.dtype:
            message = f"{given}, {subject} must have dtype {wanted.dtype}, but has {leaf.dtype}."
            return Problem("shape", f"{message} Look for a conversion that changes it.", line)
    return None


def _wrong_shape(message: str, position: int, evidence: Evidence) -> Problem:
    if (line := evidence.returned_at) is None:
        return Problem("shape", message)
    origins = evidence.result_origins[position : position + 1]
    finding = Finding(
        "shape-mismatch",
        line.file,
        line.line,
        message,
        FOLLOW_THE_SHAPE,
        origins=origins[0] if origins else (),
        excerpt=line,
    )
    return Problem.of_finding("shape", finding)
