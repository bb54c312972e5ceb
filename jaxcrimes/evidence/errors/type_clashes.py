"""Which of the user's expressions have the dtypes that an error complains of."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import named_values
from jaxcrimes.evidence.errors.sides import Side
from jaxcrimes.source import UNKNOWN

_KINDS = (np.bool_, np.integer, np.floating, np.complexfloating)


def kind_of(dtype: str) -> int:
    """0 for bool, 1 for integers, 2 for floats and 3 for complex numbers; -1 for a key."""
    if not hasattr(jnp, dtype):
        return -1
    return next((at for at, kind in enumerate(_KINDS) if jnp.issubdtype(dtype, kind)), -1)


def differ_in_dtype(first: Side, second: Side) -> bool:
    """Whether only their dtypes differ, and neither is a key."""
    are_numbers = min(kind_of(first.dtype), kind_of(second.dtype)) >= 0
    return are_numbers and first.shape == second.shape and first.dtype != second.dtype


def dtype_name(value: object) -> str:
    """The dtype that JAX gives a value, or "" if it is no array or number."""
    if isinstance(value, bool | int | float | complex | np.ndarray | np.generic | jnp.ndarray):
        try:
            return str(jnp.result_type(value))
        except TypeError:  # An array of strings or of objects.
            return ""
    return ""


def operands(failure: Failure, has: Callable[[str], bool]) -> list[Expression]:
    """The values that the failing expression names whose dtype `has` accepts."""
    return [each for each in named_values(failure) if (dtype := dtype_at(each)) and has(dtype)]


def dtype_at(expression: Expression) -> str:
    """As `dtype_name`. An array's part has the array's dtype."""
    node = expression.node
    while (value := expression.scope.value_of(node)) is UNKNOWN and isinstance(node, ast.Subscript):
        node = node.value
    return dtype_name(value)


def integer_arguments(failure: Failure) -> list[Expression]:
    """The code on the failing line that should give indices, ids, labels or sizes."""
    if not isinstance(node := failure.expression, ast.expr):
        return []
    whole = failure.code(node)
    match node:
        case ast.Subscript(slice=index) | ast.Call(
            ast.Attribute(ast.Subscript(ast.Attribute(attr="at"), index))
        ):
            found = [whole.beside(index)]
        case _:
            given = call.arguments if (call := failure.user_call) else ()
            words = "ind|idx|_ids|labels|repeats|shape|args|size"  # In the library's signature.
            chosen = [each for each in given if re.search(words, each.parameter)]
            is_library = call is not None and not call.is_users
            chosen = chosen if chosen and is_library else list(given[-1:])
            found = [each.expression for each in chosen if each.expression]
    return [
        each.beside(part)
        for each in found
        for part in (each.node.elts if isinstance(each.node, ast.Tuple | ast.List) else [each.node])
        if not isinstance(part, ast.Slice)
    ]


def true_division(made: Expression | None) -> Expression | None:
    """A `/` in the code, outside any call."""
    pending: list[ast.AST] = [made.node] if made else []
    while made and pending:
        node = pending.pop(0)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return made.beside(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp) or made.scope.api_name(node) == "where":
            pending += ast.iter_child_nodes(node)
    return None
