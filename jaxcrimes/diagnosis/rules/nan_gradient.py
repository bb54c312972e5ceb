"""Crime 12: a derivative is not finite, and the way back turns that into NaN."""

from __future__ import annotations

import ast

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis.number_wording import (
    first_call,
    stable_logarithm,
    values_there,
    where_called,
)
from jaxcrimes.diagnosis.observers.nans.gradients import BadDerivative
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import uses_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, defined_as, user_frames

_SAFE_INPUT = (
    "Give it a safe input at those places, as in `safe = jnp.where(ok, x, 1.0)`, and mask the "
    "output as well."
)
_SAFE_NORM = (
    "For a squared length, write `jnp.sum(v**2)`. For the length itself, keep the square root "
    "away from zero, as in `jnp.sqrt(jnp.sum(v**2) + 1e-12)`."
)


@rule("caught-derivative", on=Failure, evidence=Evidence.VALUES)
def caught_derivative(failure: Failure) -> Mistake | None:
    """On the way back JAX gives the forward operation's frames as the error's cause."""
    forward = failure.error.__cause__
    is_backward = defined_as(forward) == ("jax", "JaxStackTraceBeforeTransformation")
    if forward is None or not is_backward or not failure.says(values.INVALID_VALUE):
        return None
    if not (frames := user_frames(forward.__traceback__)):
        return None
    span = frames[-1][1]
    node = next(iter(statement_path(span)), None)
    is_norm = node and any(Scope.at(span).api_name(part) == "norm" for part in ast.walk(node))
    return Mistake(
        span,
        "A derivative on this line is not finite for an input that it got, and JAX was set to "
        "stop at that on the way back.",
        _SAFE_NORM if is_norm else _SAFE_INPUT,
        (Origin(failure.span.file, failure.span.line, "the gradient is taken here"),),
    )


@rule("bad-derivative", on=BadDerivative)
def bad_derivative(cause: BadDerivative) -> Mistake:
    span = cause.stack[0]
    node = next(iter(statement_path(span)), None)
    what = quote(node) if node else "this"
    name = Scope.at(span).api_name(node)
    if name in ("norm", "vector_norm"):
        message = (
            f"{what} has no derivative where the vector is zero: its square root is too steep."
        )
    else:
        message = f"The derivative of {what} is infinite or NaN for an input that it got."
    if cause.was_masked:
        message += " On the way back it is multiplied by zero, which gives NaN,"
        note = "`where` hides it from the value, but not from the gradient"
        masks = (use.span for use in uses_of(cause.stack) if use.called in ("where", "select"))
        origins = [Origin(mask.file, mask.line, note) for mask in masks]
    else:
        message += " On the way back that infinity turns into NaN,"
        origins = [Origin(at.file, at.line, "it becomes NaN here") for at in cause.became_nan[:1]]
    fix = _SAFE_NORM if name in ("norm", "vector_norm") else _SAFE_INPUT
    origins = [origin for origin in origins if origin.line != span.line][:1]
    return Mistake(
        span,
        f"{message} and that NaN reaches the gradient.{first_call(cause.call)}",
        (name in ("log", "log1p") and stable_logarithm(cause.stack, cause.variables)) or fix,
        (*origins, *(each for each in where_called(cause.call) if each.line != span.line)),
        values_there(cause.variables, span),
    )
