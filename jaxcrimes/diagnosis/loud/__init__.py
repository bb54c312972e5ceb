"""Names the crime behind an exception, with one small rule for each crime."""

from __future__ import annotations

from collections.abc import Callable

from jaxcrimes.diagnosis.loud import (
    _branching,
    _dynamic_shapes,
    _leaks,
    _loops,
    _mutation,
    _numpy,
    _scalars,
)
from jaxcrimes.diagnosis.loud._scene import Scene, failing_span
from jaxcrimes.records import Finding, Origin
from jaxcrimes.shape_tracker import JaxShapeTracker, explain_shape_error

__all__ = ["explain_exception", "failing_span"]

# One exception class serves several crimes, so the rule that needs the most evidence goes first.
_RULES: tuple[Callable[[Scene], Finding | None], ...] = (
    _leaks.rule,
    _mutation.rule,
    _loops.rule,
    _dynamic_shapes.rule,
    _numpy.rule,
    _branching.rule,
    _scalars.rule,
)


def explain_exception(
    error: BaseException, tracker: JaxShapeTracker | None = None, may_be_static: bool = True
) -> Finding | None:
    """The crime that raised `error`, or None if it is no JAX crime.

    Args:
        error: The exception, with its traceback.
        tracker: The tracker whose block the error left, which knows where shapes came from.
        may_be_static: False where the caller cannot be changed, so that marking an argument
            static is no way out.
    """
    if (scene := Scene.of(error, may_be_static)) is None:
        return None
    for rule in _RULES:
        if finding := rule(scene):
            return finding
    failure = (tracker.failure if tracker else None) or explain_shape_error(error)
    if failure is None:
        return None
    return Finding.at(
        failure.span,
        "shape-mismatch",
        failure.message,
        failure.suggestion or "Find the first line whose shape is not the one that you meant.",
        origins=tuple(Origin(origin.file, origin.line, origin.note) for origin in failure.origins),
        exception=type(error).__name__,
    )
