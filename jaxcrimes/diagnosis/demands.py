"""When a tracer is asked for a real value: who asked, and what the value was wanted for."""

from __future__ import annotations

import ast
import inspect
from dataclasses import replace

import jax
import numpy as np

from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.expressions import Expression, Target
from jaxcrimes.evidence.code.scope import Scope, method_name
from jaxcrimes.evidence.code.uses import Use, uses_of
from jaxcrimes.evidence.errors.failure import CONVERSIONS, Demand, Failure
from jaxcrimes.source import UNKNOWN, Function, Span

NO_VALUE = "has no value while JAX traces"
COUNTERS = ("range", "trange", "islice")
_OF_A_SIZE = {"zeros", "ones", "empty", "eye", "identity", "arange", "tri"}
SIZED = _OF_A_SIZE | {
    *("reshape", "tile", "repeat", "broadcast_to", "pad", "split", "array_split", "top_k"),
    *("one_hot", "resize"),
}


def is_conversion(failure: Failure) -> bool:
    """Whether what failed is such as `int(x)` or `x.item()`. `jnp.round` is not."""
    is_of_jax = failure.library == "jax" and hasattr(jax.numpy, failure.called)
    return failure.demand is not None and failure.called in CONVERSIONS and not is_of_jax


def is_asked_by_jax(failure: Failure) -> bool:
    """Whether a function of JAX's own needs one of its arguments as a Python value."""
    if not (failure.demand and failure.called) or failure.inside_library or is_conversion(failure):
        return False
    return failure.library == "jax" or (failure.library == "" and failure.shows_jax)


def is_asked_by_numpy(failure: Failure) -> bool:
    libraries = {failure.library, failure.inside_library}
    return failure.demand is Demand.ARRAY or bool(failure.demand and libraries & {"numpy", "scipy"})


def indexed_numpy_array(failure: Failure) -> ast.Subscript | None:
    """The `table[index]` in which a NumPy array met a traced index, or was given a traced value."""
    node = getattr(failure.node, "target", None) or failure.node
    if not (failure.demand and isinstance(node, ast.Subscript)):
        return None
    is_numpy = isinstance(failure.scope.value_of(node.value), np.ndarray)
    return node if is_numpy or failure.demand is Demand.ARRAY else None


def bound_arguments(call: UserCall) -> list[tuple[Argument, inspect.Parameter]]:
    """Each argument of a call of JAX's, with the parameter that it landed in."""
    function, filled, owner = call.function, call.callee.bound, call.callee.owner
    if function is UNKNOWN or (owner and isinstance(owner.value, jax.Array)):
        # A tracer's method only forwards its arguments, so its own signature tells nothing.
        function = getattr(jax.Array, method_name(call.expression.node), None)
        filled = 0 if owner else 1
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # It is unknown, or is built in.
        return []
    target, bound = Target(function=function, bound=filled), []
    for each in call.arguments:
        name = each.parameter if each.position is None else target.parameter_at(each.position)
        bound += [(replace(each, parameter=name), parameters[name])] if name in parameters else []
    return bound


def refused_argument(failure: Failure) -> Argument | None:
    """The traced argument that JAX's function needs as a Python value."""
    call = failure.user_call if is_asked_by_jax(failure) else None
    bound = bound_arguments(call) if call else []
    # JAX annotates as an array each parameter that may be traced.
    options = [a for a, to in bound if to.name != "self" and "Array" not in str(to.annotation)]
    leaves = [leaf for each in options for leaf in each.leaves]
    traced = [leaf.argument for leaf in leaves if isinstance(leaf.value, jax.core.Tracer)]
    if failure.demand is Demand.STATIC:  # JAX's frames do not tell which tracer it refused.
        return next(reversed(traced), None)
    refused = [a for a, _ in bound if any(leaf.value is failure.tracer for leaf in a.leaves)]
    computed = [replace(a, value=failure.tracer) for a in options if a.value is UNKNOWN]
    computed += [leaf.argument for leaf in leaves if leaf.value is UNKNOWN]
    exact = [each for each in traced if any(each is other for other in refused)]
    return next(iter(exact or traced or computed or refused), None)


def later_uses(failure: Failure) -> list[Use]:
    """What would have been done with the failing expression's value, or with arithmetic on it."""
    return uses_of(tuple(span for _, span in reversed(failure.frames)), until=_ends_arithmetic)


def _ends_arithmetic(use: Use) -> bool:
    is_arithmetic = isinstance(use.node, ast.BinOp | ast.UnaryOp | ast.AugAssign | ast.Slice)
    is_stored = use.is_handed_on or isinstance(use.node, ast.Assign)
    return not (is_arithmetic or is_stored or use.called in ("int", "round", "min", "max"))


def purpose_of(failure: Failure) -> Expression | None:
    """The `range`, slice or array constructor that needs the value, here or on a later line."""
    if failure.demand in (None, Demand.MASK) or is_asked_by_jax(failure):
        return None
    if isinstance(node := failure.node, ast.Subscript):
        bounds = (part for part in ast.walk(node.slice) if isinstance(part, ast.Slice))
        return failure.code(node) if any(map(failure.scope.tracers_in, bounds)) else None
    if failure.call is None or failure.called in COUNTERS:
        return failure.code(failure.call) if failure.call else None
    for use in later_uses(failure):
        is_shape = is_conversion(failure) and failure.called != "float" and _sets_a_shape(use)
        if isinstance(use.node, ast.expr) and (is_shape or use.called in COUNTERS):
            return Expression(use.node, use.file, failure.frames)
    return None


def _sets_a_shape(use: Use) -> bool:
    if not isinstance(call := use.node, ast.Call) or use.called not in SIZED:
        return any(isinstance(e, ast.Slice) for e in getattr(use.operand, "elts", [use.operand]))
    owner = Scope.at(use.span).value_of(getattr(call.func, "value", None))
    is_method = isinstance(call.func, ast.Attribute) and not inspect.ismodule(owner)
    sizes = call.args if is_method or use.called in _OF_A_SIZE else call.args[1:]
    return use.operand in [*sizes, *(each.value for each in call.keywords)]


def needs_a_value(file: str, function: Function, parameter: str) -> Span | None:
    """Where the function makes a shape or a count of a parameter, which must then be static."""
    reads = (n for n in ast.walk(function) if isinstance(n, ast.Name) and n.id == parameter)
    for read in (each for each in reads if isinstance(each.ctx, ast.Load)):
        for use in uses_of((Span.of_node(file, read),), until=_ends_arithmetic):
            if _sets_a_shape(use) or use.called in COUNTERS:
                return use.span
    return None
