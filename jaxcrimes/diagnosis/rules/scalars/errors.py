"""The errors that asking a tracer for a Python number raises."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import CONVERSIONS, Demand, Failure

_KEEP = (
    "Leave it as a JAX array: indexing and arithmetic work on those. If the dtype must change, "
    "use `.astype`."
)
_PRINT = "To see it, use `jax.debug.print`, which prints when the program runs; or return it."
_LACKS = "has no value while JAX traces"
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
