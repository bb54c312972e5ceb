"""Crime 6: a traced value is turned into a Python number."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.traced_code import ValueTaken
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path, uses
from jaxcrimes.evidence.errors.failure import CONVERSIONS, Demand, Failure
from jaxcrimes.source import Span

_KEEP = (
    "Leave it as a JAX array: indexing and arithmetic work on those. If the dtype must change, "
    "use `.astype`."
)
_PRINT = "To see it, use `jax.debug.print`, which prints when the program runs; or return it."
_LACKS = "has no value while JAX traces"
# What comes out of these has no derivative to lose.
_NOT_DIFFERENTIABLE = ("int", "round", "range", "bool", "str", "print", "format", "stop_gradient")
_SHOWING = ("print", "format", "debug", "info", "warning", "error", "write", "dumps", "dump")


@rule("traced-static-argument", on=Failure, rank=6)
def traced_static_argument(failure: Failure) -> Mistake | None:
    if failure.demand is not Demand.STATIC:
        return None
    return on_failing_line(
        failure,
        f"A static argument must be a real Python value, but {failure.traced_name()} is traced.",
        "Stop marking it static, or mark it static in the outer transformation too.",
    )


@rule("python-container", on=Failure, rank=6)
def python_container(failure: Failure) -> Mistake | None:
    if not failure.demand or not isinstance(node := failure.node, ast.Subscript):
        return None
    return on_failing_line(
        failure,
        f"{quote(node.value)} is a Python container, and its index "
        f"{failure.traced_name()} {_LACKS}.",
        "Hold the items in a JAX array, which accepts a traced index. To choose between "
        "functions, use `jax.lax.switch`.",
    )


@rule("python-number", on=Failure, rank=6)
def python_number(failure: Failure) -> Mistake | None:
    """Whatever demand is left over is a demand for a Python value."""
    if failure.demand is None:
        return None
    call, value = failure.call, failure.traced_name()
    fix = _PRINT if _is_shown(failure) else _KEEP
    if call and failure.library in ("math", "cmath"):
        message = f"{quote(call.func)} works on Python numbers, and {value} {_LACKS}."
        fix = "Use the function of the same name from `jax.numpy` or `jax.scipy.special`."
    elif call and failure.demand is not Demand.TEXT:
        argument = call.args[0] if call.args else getattr(call.func, "value", None)
        value = quote(argument) if failure.called in CONVERSIONS and argument else value
        name = f"`{failure.called}`" if failure.called else quote(call.func)
        message = f"{name} needs a real number, but {value} {_LACKS}."
    else:
        message = f"Python needs a real number here, but {value} {_LACKS}."
    return on_failing_line(failure, message, fix)


def _is_shown(failure: Failure) -> bool:
    return failure.demand is Demand.TEXT or any(
        failure.scope.api_name(node) in _SHOWING or isinstance(node, ast.JoinedStr)
        for node in failure.nodes
    )


@rule("item-under-grad", on=ValueTaken)
def item_under_grad(taken: ValueTaken) -> Mistake | None:
    """Logging a loss with `.item()` is harmless: the number must go into the result."""
    if not _reaches_result(taken.span, hops=6):
        return None
    return Mistake(
        taken.span,
        f"{quote(statement_path(taken.span)[0])} is a plain Python number, so `jax.grad` treats "
        "it as a constant. Its share of the gradient is lost, and nothing is raised.",
        "Leave it as a JAX array. To stop the gradient on purpose, use `jax.lax.stop_gradient`.",
    )


def _reaches_result(span: Span, hops: int) -> bool:
    own, *later = uses(span, hops=1)
    if not own or any(_loses_derivative(node, Scope.at(span)) for node in own):
        return False
    if isinstance(own[-1], ast.Return):
        returned = own[-1].value
        # Beside the loss there may be auxiliary outputs, which are not differentiated.
        return not isinstance(returned, ast.Tuple) or returned.elts[0] in own
    if any(isinstance(node, ast.Lambda) for node in own):
        return True
    spans = (Span.of_node(span.file, path[0]) for path in later if path)
    return hops > 0 and any(_reaches_result(use, hops - 1) for use in spans)


def _loses_derivative(node: ast.AST, scope: Scope) -> bool:
    is_flat = isinstance(node, ast.Compare | ast.JoinedStr)
    return is_flat or scope.api_name(node) in _NOT_DIFFERENTIABLE
