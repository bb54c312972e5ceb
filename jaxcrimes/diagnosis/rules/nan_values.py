"""Crime 21: the forward pass makes a NaN from finite numbers, and it reaches a result."""

from __future__ import annotations

import ast
import math

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis.number_wording import (
    account,
    first_call,
    number,
    stable_logarithm,
    values_there,
    where_called,
)
from jaxcrimes.diagnosis.observers.nans.search import NanCause, Step, is_float
from jaxcrimes.diagnosis.rule import Evidence, Mistake, record_rule, rule
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, Span

_STABLE = (
    "Subtract the largest value before `exp`, or use a form that does: `jax.nn.softmax`, "
    "`log_softmax`, `logsumexp`, `sigmoid` or `softplus`."
)
_IN_DOMAIN = "If rounding put it there, clip it first, as in `{}`. Otherwise mend what computes it."
_BY_OPERATION = {
    "sqrt": _IN_DOMAIN.format("jnp.maximum(x, 0)"),
    "rsqrt": _IN_DOMAIN.format("jnp.maximum(x, 1e-12)"),
    "acos": _IN_DOMAIN.format("jnp.clip(x, -1, 1)"),
    "asin": _IN_DOMAIN.format("jnp.clip(x, -1, 1)"),
    "log": "Keep its input positive, or choose another result there with `jnp.where`.",
    "pow": "A negative number has no fractional power. Write `jnp.sign(x) * jnp.abs(x) ** p`.",
    "div": (
        "Decide what a divisor of zero should give, and divide by something else there, as in "
        "`x / jnp.where(d == 0, 1, d)`."
    ),
    "cholesky": (
        "The matrix is not positive definite. If rounding is the cause, add a little to its "
        "diagonal, as in `a + 1e-4 * jnp.eye(len(a))`."
    ),
}
_LOG_OF_ZERO = (
    "If the input comes from a softmax or a sigmoid, use `jax.nn.log_softmax` or `log_sigmoid`. If "
    "it is truly 0, write `jax.scipy.special.xlogy(p, q)` for `p * log(q)`: that is 0 where `p` is."
)
_HIDDEN = "The compiler happened to leave that NaN out here; without `jit` it reaches the result."
_GROWTH = (
    "The numbers have outgrown their dtype. If they grow from step to step, take smaller steps; "
    "otherwise scale them down, or work with their logarithms."
)


def _advice(step: Step) -> str:
    if any(map(math.isnan, step.operands)):
        return "Choose with `jnp.where(mask, x, 0)`, which drops a NaN, instead of multiplying."
    if step.operation == "exp":
        return _STABLE
    if step.operation in ("log", "log1p") and math.isinf(step.result):
        return stable_logarithm(step.stack, step.variables) or _LOG_OF_ZERO
    if any(map(math.isinf, step.operands)):
        return (
            "Use a large finite number in place of the infinity, or choose with `jnp.where` "
            "instead of doing arithmetic on it."
        )
    if "solve" in step.operation or step.operation == "lu":
        return "The matrix is singular. Add a little to its diagonal, or use `jnp.linalg.lstsq`."
    if step.is_out_of_range:
        return _GROWTH
    return _BY_OPERATION.get(step.operation, "Keep its input where the operation is defined.")


def _callers(step: Step) -> list[Origin]:
    return [Origin(at.file, at.line, "it is called from here") for at in step.stack[1:2]]


@rule("nan-from-finite", on=NanCause, evidence=Evidence.FAMILY)
def nan_from_finite(cause: NanCause) -> Mistake | None:
    step, source = cause.nan, cause.source
    if step is None or step.operation == "gather" or _is_nan_aware(step.stack[0]):
        return None
    message, origins = account(step), where_called(cause.call) or _callers(source or step)
    if any(map(math.isnan, step.operands)):
        message += " The mask hides nothing: NaN times 0 is NaN."
    if source:
        message = f"{account(source)} Then {message[0].lower()}{message[1:]}"
        origins.insert(0, Origin(step.stack[0].file, step.stack[0].line, "it becomes NaN here"))
    span = (source or step).stack[0]
    outcome = _HIDDEN if cause.is_hidden else "That NaN reaches a result."
    return Mistake(
        span,
        f"{message} {outcome}{first_call(cause.call)}",
        _advice(source or step),
        tuple(each for each in origins if (each.file, each.line) != (span.file, span.line)),
        values_there((source or step).variables, span),
        may_be_meant=True,
    )


@rule("infinite-result", on=NanCause, evidence=Evidence.FAMILY)
def infinite_result(cause: NanCause) -> Mistake | None:
    """An overflow is never the true answer, while `log(0)` or `1 / 0` may be."""
    if cause.nan or (step := cause.source) is None:
        return None
    span = step.stack[0]
    origins = where_called(cause.call) or _callers(step)
    return Mistake(
        span,
        f"{account(step)} That infinity reaches a result that is shown.{first_call(cause.call)}",
        _advice(step),
        tuple(each for each in origins if (each.file, each.line) != (span.file, span.line)),
        values_there(step.variables, span),
        may_be_meant=True,
        is_certain=step.is_out_of_range,
    )


def _is_nan_aware(span: Span) -> bool:
    """`nanmean` of nothing but gaps is a gap."""
    return Scope.at(span).api_name(next(iter(statement_path(span)), None)).startswith("nan")


@record_rule("caught-nan", values.INVALID_VALUE)
def caught_nan(failure: Failure, said: values.InvalidValue) -> Mistake:
    made, operation = said
    what = quote(failure.expression) if failure.expression else "This line"
    operation = {"true_divide": "div", "power": "pow"}.get(operation, operation)
    return Mistake(
        failure.span,
        f"{what} gives {'NaN' if made == 'nan' else 'an infinity'} in `{operation}`, and "
        f"`jax_debug_{made}s` stops the program there.",
        _BY_OPERATION.get(operation, "Keep its inputs finite, and where the operation is defined."),
        known=tuple(dict.fromkeys(_ranges(failure)))[:4],
    )


def _ranges(failure: Failure) -> list[str]:
    found = []
    for node in ast.walk(failure.expression) if failure.expression else ():
        value = failure.scope.value_of(node) if not isinstance(node, ast.Constant) else None
        is_real = isinstance(value, jax.Array | np.ndarray) and not isinstance(
            value, jax.core.Tracer
        )
        if is_real and is_float(value.dtype) and value.size:  # type: ignore[union-attr]
            low, high = (number(float(f(np.real(np.asarray(value))))) for f in (np.min, np.max))
            span = f"is {low}" if low == high else f"runs from {low} to {high}"
            found.append(f"{quote(node)} {span}")
    return found
