"""The errors that asking a tracer for a Python number raises."""

from __future__ import annotations

import ast

import jax
import numpy as np

from jaxcrimes.diagnosis.call_wording import (
    blame,
    kind_of,
)
from jaxcrimes.diagnosis.demands import (
    NO_VALUE,
    SIZED,
    bound_arguments,
    indexed_numpy_array,
    is_asked_by_jax,
    is_conversion,
    needs_a_value,
    refused_argument,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Demand, Failure
from jaxcrimes.evidence.errors.type_clashes import dtype_name
from jaxcrimes.source import UNKNOWN

_KEEP = (
    "Leave it as a JAX array: indexing and arithmetic work on those. If the dtype must change, "
    "use `.astype`."
)
_PRINT = "To see it, use `jax.debug.print`, which prints when the program runs; or return it."
_PAIRWISE = {
    **{"sum": "add", "prod": "multiply", "all": "logical_and", "any": "logical_or"},
    **{"max": "maximum", "amax": "maximum", "min": "minimum", "amin": "minimum"},
}
_SHOWING = ("print", "format", "debug", "info", "warning", "error", "write", "dumps", "dump")


@rule("traced-static-argument", on=Failure)
def traced_static_argument(failure: Failure) -> Mistake | None:
    if failure.demand is not Demand.STATIC or is_asked_by_jax(failure):
        return None
    call, value, node, stays = failure.user_call, failure.traced_name(), None, ""
    fix = "Stop marking it static, or mark it static in the outer transformation too."
    marked = call.static_arguments() if call else []
    given = [each for each in marked if each.value is UNKNOWN or each.value is failure.tracer]
    if call and len(given) == 1 and (code := given[0].expression):
        value, node, name = quote(code.node), code.node, given[0].parameter
        if call.syntax and needs_a_value(*call.syntax, name):
            stays = f" It decides a shape or a count, so `{name}` must stay static."
            fix = (
                "Compute it with plain Python from shapes and constants, and not with arrays; or "
                "mark what it comes from static in the outer transformation too."
            )
    message = f"A static argument must be a real Python value, but {value} is traced.{stays}"
    return on_failing_line(failure, message, fix, node)


@rule("python-container", on=Failure)
def python_container(failure: Failure) -> Mistake | None:
    if not failure.demand or not isinstance(node := failure.node, ast.Subscript):
        return None
    if indexed_numpy_array(failure):
        return None
    return on_failing_line(
        failure,
        f"{quote(node.value)} is a Python container, and its index "
        f"{failure.traced_name()} {NO_VALUE}.",
        "Hold the items in a JAX array, which accepts a traced index. To choose between "
        "functions, use `jax.lax.switch`.",
    )


@rule("array-as-option", on=Failure, evidence=Evidence.CAUSE)
def array_as_option(failure: Failure) -> Mistake | None:
    """A second operand lands in an option of a function that takes one, as in `jnp.sum(a, b)`."""
    call = failure.user_call if failure.library == "jax" or is_asked_by_jax(failure) else None
    if call is None or failure.call is None:
        return None
    axes = (each for each, _ in bound_arguments(call) if each.parameter == "axis")
    given = refused_argument(failure) or next(axes, None)
    if not (
        given and given.position and given.expression and (data := call.arguments[0]).expression
    ):
        return None
    value = given.value
    is_array = isinstance(value, jax.Array | np.ndarray) and value.ndim > 0
    if not (is_array or (given.parameter == "axis" and dtype_name(value).startswith("float"))):
        return None
    if given.parameter != "axis" and (failure.called in SIZED or failure.demand is Demand.SIZE):
        return None  # It is meant as a shape, and is traced.
    called, both = quote(failure.call.func), f"{data.expression.text}, {given.expression.text}"
    fix = f"Give `{given.parameter}` a Python value, and pass the other arguments by keyword."
    if pairwise := _PAIRWISE.get(failure.called):
        fix = f"To combine the two element by element, write `jnp.{pairwise}({both})`."
    elif data.parameter == "arrays":
        fix = f"Pass the arrays in one list: `jnp.{call.name}([{both}])`."
    elif is_array and given.position == 1 and given.parameter == "axis":
        fix = f"It works on one array. To use both, pass `jnp.stack([{both}])`, and an `axis`."
    message = (
        f"`{given.expression.text}` lands in the parameter `{given.parameter}` of {called}, which "
        f"cannot be {kind_of(value)}."
    )
    return blame(failure, None, message, fix, given.whole.origins())


@rule("python-number", on=Failure, evidence=Evidence.FAMILY)
def python_number(failure: Failure) -> Mistake | None:
    """Any demand on a tracer that no other rule can say more about."""
    if failure.demand is None:
        return None
    call, value = failure.call, failure.traced_name()
    fix = _PRINT if _is_shown(failure) else _KEEP
    if call and failure.library in ("math", "cmath"):
        message = f"{quote(call.func)} works on Python numbers, and {value} {NO_VALUE}."
        fix = "Use the function of the same name from `jax.numpy` or `jax.scipy.special`."
    elif call and is_asked_by_jax(failure):
        given = refused_argument(failure)
        value, what = (
            (f"`{given.name}`", f"the `{given.parameter}`") if given else (value, "an option")
        )
        message = (
            f"JAX needs {what} of {quote(call.func)} as a Python value, but {value} {NO_VALUE}."
        )
        fix = "Give it as a Python value, or choose between two calls with `jax.lax.cond`."
    elif call and failure.demand is not Demand.TEXT:
        argument = call.args[0] if call.args else getattr(call.func, "value", None)
        value = quote(argument) if is_conversion(failure) and argument else value
        name = f"`{failure.called}`" if failure.called else quote(call.func)
        message = f"{name} needs a real number, but {value} {NO_VALUE}."
    else:
        message = f"Python needs a real number here, but {value} {NO_VALUE}."
    return on_failing_line(failure, message, fix)


def _is_shown(failure: Failure) -> bool:
    return failure.demand is Demand.TEXT or any(
        failure.scope.api_name(node) in _SHOWING or isinstance(node, ast.JoinedStr)
        for node in failure.nodes
    )
