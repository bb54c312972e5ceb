"""When a tracer is asked for a real value: who asked, and what the value was wanted for."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from dataclasses import replace

import jax
import numpy as np

from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.expressions import Expression, Target
from jaxcrimes.evidence.code.scope import method_name
from jaxcrimes.evidence.errors.failure import CONVERSIONS, Demand, Failure
from jaxcrimes.source import UNKNOWN, enclosing_scopes, own_nodes

NO_VALUE = "has no value while JAX traces"
COUNTERS = ("range", "trange", "islice")
SIZED = {
    *("zeros", "ones", "empty", "eye", "identity", "arange", "reshape", "tile", "repeat"),
    *("broadcast_to", "pad", "split", "array_split", "top_k", "one_hot", "resize", "tri"),
}
_MOST_OPERATIONS = 6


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


def purpose_of(failure: Failure) -> Expression | None:
    """The `range`, slice or array constructor that needs the value, here or on a later line."""
    if failure.demand in (None, Demand.MASK) or is_asked_by_jax(failure):
        return None

    def inputs(code: Expression) -> list[ast.expr]:
        node = code.node
        if isinstance(node, ast.Subscript) and (node is failure.node or is_conversion(failure)):
            bounds = [part for part in ast.walk(node.slice) if isinstance(part, ast.Slice)]
            is_traced = any(map(code.scope.tracers_in, bounds))
            return [node] if node is failure.node and is_traced else [*bounds]
        if not (isinstance(node, ast.Call) and failure.call):
            return []
        name, given = code.scope.api_name(node), [*node.args, *(k.value for k in node.keywords)]
        if name in COUNTERS:
            return [node, *given]
        return given if name in SIZED and is_conversion(failure) else []

    return next_use(failure, inputs)


def next_use(failure: Failure, inputs: Callable[[Expression], list[ast.expr]]) -> Expression | None:
    """The first expression still to finish of whose `inputs` one is computed from what failed."""
    frames = failure.frames
    for _, span in reversed(frames):
        nodes = (n for n in own_nodes(enclosing_scopes(span)[0]) if isinstance(n, ast.expr))
        ahead = [node for node in nodes if (node.end_lineno or 0) >= span.line]
        for node in sorted(ahead, key=lambda node: (node.end_lineno, node.end_col_offset)):
            code = Expression(node, span.file, frames)
            if any(_is_computed_from(code.beside(part), failure.node) for part in inputs(code)):
                return code
    return None


def _is_computed_from(code: Expression, source: ast.AST | None, depth: int = 0) -> bool:
    history = code.history()
    if any(step.node is source for step in history):
        return True
    made = history[-1]
    is_arithmetic = isinstance(
        made.node, ast.BinOp | ast.UnaryOp | ast.Tuple | ast.List | ast.Slice
    )
    if depth == _MOST_OPERATIONS or not (
        is_arithmetic or made.scope.api_name(made.node) in ("int", "round", "min", "max")
    ):
        return False
    parts = (part for part in ast.iter_child_nodes(made.node) if isinstance(part, ast.expr))
    return any(_is_computed_from(made.beside(part), source, depth + 1) for part in parts)
