"""Names the crime behind an exception, with one small rule for each crime."""

from __future__ import annotations

from collections.abc import Callable

from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis.loud import (
    _branching,
    _dynamic_shapes,
    _in_place,
    _key_reuse,
    _leaks,
    _loops,
    _mutation,
    _numpy,
    _scalars,
)
from jaxcrimes.diagnosis.loud._loop_gradient import loop_without_gradient
from jaxcrimes.diagnosis.loud._scene import Scene, failing_span
from jaxcrimes.records import Finding, Origin
from jaxcrimes.shape_tracker import FailedOperation

__all__ = ["failing_span", "shape_mismatch", "tracing_crime"]

# One exception class serves several crimes, so the rule that needs the most evidence goes first.
_RULES: tuple[Callable[[Scene], Finding | None], ...] = (
    _leaks.rule,
    _key_reuse.rule,
    _mutation.rule,
    _in_place.rule,
    _loops.rule,
    _dynamic_shapes.rule,
    _numpy.rule,
    _branching.rule,
    _scalars.rule,
)


def tracing_crime(error: BaseException, may_be_static: bool) -> Finding | None:
    """The crime that raised `error`, or that it was raised from; None if there is none."""
    for suspect in filter(None, (error, error.__cause__)):
        if finding := loop_without_gradient(suspect):
            return finding
        if scene := Scene.of(suspect, may_be_static):
            for rule in _RULES:
                if finding := rule(scene):
                    return finding
    return None


def shape_mismatch(failure: FailedOperation, error: BaseException) -> Finding:
    return Finding.at(
        failure.span,
        "shape-mismatch",
        failure.message,
        failure.suggestion or FOLLOW_THE_SHAPE,
        origins=tuple(Origin(origin.file, origin.line, origin.note) for origin in failure.origins),
        exception=type(error).__name__,
    )
