"""Crime 21: the forward pass makes a NaN from finite numbers, and it reaches a result."""

from __future__ import annotations

import ast
import math

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis.observers.nans.search import NanCause, Step, is_float
from jaxcrimes.diagnosis.rule import Evidence, Mistake, record_rule, rule
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, Span

_SIGNS = {"add": "+", "add_any": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "rem": "%"}
_NAMES = {"acos": "arccos", "asin": "arcsin", "acosh": "arccosh", "atanh": "arctanh"}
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
    "For `p * log(q)` write `jax.scipy.special.xlogy(p, q)`, which is 0 where `p` is. If the input "
    "comes from a softmax or a sigmoid, use `jax.nn.log_softmax` or `log_sigmoid`."
)
_HIDDEN = "The compiler happened to leave that NaN out here; without `jit` it reaches the result."
_GROWTH = (
    "The numbers have outgrown their dtype. If they grow from step to step, take smaller steps; "
    "otherwise scale them down, or work with their logarithms."
)


def _number(value: float) -> str:
    return "NaN" if math.isnan(value) else f"{value:.7g}"


def _sum_shown(step: Step) -> str:
    """Such as `0 / 0` or `log(-1)`."""
    numbers = [_number(each) for each in step.operands]
    if step.operation in _SIGNS and len(numbers) == 2:
        left, right = (f"({n})" if n.startswith("-") else n for n in numbers)
        return f"{left} {_SIGNS[step.operation]} {right}"
    if step.operation in ("integer_pow", "square") and numbers:
        return f"a power of {numbers[0]}"
    name = _NAMES.get(step.operation, step.operation)
    return f"{name}({', '.join(numbers)})" if numbers else f"its `{name}`"


def _account(step: Step) -> str:
    node = next(iter(statement_path(step.stack[0])), None)
    if node and not step.operands and step.operation in ast.unparse(node):
        return f"{quote(node)} gives {_number(step.result)}."
    share = f", for {step.share}" if step.share else ""
    result = _number(step.result) + (f" in {step.dtype}" if _is_out_of_range(step) else "")
    return f"In {quote(node) if node else 'this line'}, {_sum_shown(step)} gives {result}{share}."


def _is_out_of_range(step: Step) -> bool:
    """As against a pole, such as `log(0)`."""
    is_pole = step.operation in ("log", "log1p", "rsqrt", "atanh", "lgamma") or 0 in step.operands
    return not math.isnan(step.result) and not is_pole and "solve" not in step.operation


def _advice(step: Step) -> str:
    if any(map(math.isnan, step.operands)):
        return "Choose with `jnp.where(mask, x, 0)`, which drops a NaN, instead of multiplying."
    if step.operation == "exp":
        return _STABLE
    if step.operation in ("log", "log1p") and math.isinf(step.result):
        return _LOG_OF_ZERO
    if any(map(math.isinf, step.operands)):
        return (
            "Use a large finite number in place of the infinity, or choose with `jnp.where` "
            "instead of doing arithmetic on it."
        )
    if "solve" in step.operation or step.operation == "lu":
        return "The matrix is singular. Add a little to its diagonal, or use `jnp.linalg.lstsq`."
    if _is_out_of_range(step):
        return _GROWTH
    return _BY_OPERATION.get(step.operation, "Keep its input where the operation is defined.")


def _callers(step: Step) -> list[Origin]:
    return [Origin(at.file, at.line, "it is called from here") for at in step.stack[1:2]]


@rule("nan-from-finite", on=NanCause, evidence=Evidence.FAMILY)
def nan_from_finite(cause: NanCause) -> Mistake | None:
    step, source = cause.nan, cause.source
    if step is None or step.operation == "gather" or _is_nan_aware(step.stack[0]):
        return None
    message, origins = _account(step), _callers(source or step)
    if any(map(math.isnan, step.operands)):
        message += " The mask hides nothing: NaN times 0 is NaN."
    if source:
        message = f"{_account(source)} Then {message[0].lower()}{message[1:]}"
        origins.insert(0, Origin(step.stack[0].file, step.stack[0].line, "it becomes NaN here"))
    span = (source or step).stack[0]
    return Mistake(
        span,
        f"{message} {_HIDDEN if cause.is_hidden else 'That NaN reaches a result.'}",
        _advice(source or step),
        tuple(each for each in origins if (each.file, each.line) != (span.file, span.line)),
        may_be_meant=True,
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
            low, high = (_number(float(f(np.real(np.asarray(value))))) for f in (np.min, np.max))
            span = f"is {low}" if low == high else f"runs from {low} to {high}"
            found.append(f"{quote(node)} {span}")
    return found
