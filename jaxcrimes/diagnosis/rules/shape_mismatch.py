"""Crime 8: the shapes in an operation do not fit. The shape tracker has the explanation."""

from __future__ import annotations

from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis.observe.failure import Failure
from jaxcrimes.diagnosis.rule import Mistake, rule


@rule("shapes-differ", on=Failure, rank=7)
def shapes_differ(failure: Failure) -> Mistake | None:
    if (shapes := failure.shapes) is None:
        return None
    fix = shapes.suggestion or FOLLOW_THE_SHAPE
    return Mistake(shapes.span, shapes.message, fix, shapes.origins)
