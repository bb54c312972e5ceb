"""Shape errors that Python raises itself."""

from __future__ import annotations

import ast

from jaxcrimes._jax_compat.messages import shapes as said
from jaxcrimes.evidence.code.arguments import Argument
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    count_axes,
    shapes_of,
)
from jaxcrimes.source import is_user_file


def _one_array(call: FailedCall, node: ast.expr) -> Input | None:
    found = call.arrays_in(Argument.of(call.code(node)))
    is_one = len(found) == 1 and found[0].node is node and not found[0].keys
    return call.for_user(found[0]) if is_one else None


def unpacking(call: FailedCall) -> Mismatch | None:
    """`rows, cols = image.shape`, or `a, b = array`, with the wrong number of names."""
    statement = call.statement
    if not isinstance(statement, ast.Assign | ast.For) or not call.says(said.UNPACKING):
        return None
    is_loop = isinstance(statement, ast.For)
    if isinstance(statement, ast.For):
        target, source = statement.target, statement.iter
    else:
        target, source = statement.targets[0], statement.value
    if not isinstance(target, ast.Tuple | ast.List) or call.node not in (target, statement, None):
        return None
    count = len(target.elts)
    wanted = (
        f"but the {'line' if is_user_file(call.span.file) else 'library'} unpacks {count} values"
    )
    if isinstance(source, ast.Attribute) and source.attr == "shape":
        if array := _one_array(call, source.value):
            message = f"{shapes_of([array])}, so {count_axes(len(array.shape))}, {wanted}"
            return Mismatch(
                "unpack-shape",
                message,
                [(array, None)],
                lambda shape: len(shape) == count,
                primitive="unpack",
            )
    elif array := _one_array(call, source):
        axis = int(is_loop)
        if array.shape[axis:][:1] not in ((), (count,)):
            message = f"axis {axis} of {array} has {array.shape[axis]}, {wanted} along it"
            return Mismatch(
                "unpack-array",
                message,
                [(array, axis)],
                lambda shape: shape[axis:][:1] == (count,),
                primitive="unpack",
            )
    return None


def shape_lookup(call: FailedCall) -> Mismatch | None:
    """`x.shape[2]` of an array with fewer axes."""
    match call.node:
        case ast.Subscript(value=ast.Attribute(value=owner, attr="shape"), slice=axis):
            if call.says(said.INDEX_OUT_OF_RANGE) and (array := _one_array(call, owner)):
                number = call.scope.value_of(axis)
                missing = number if type(number) is int else ast.unparse(axis)
                message = f"{shapes_of([array])}, so it has no axis {missing}"
                return Mismatch("shape-lookup", message, [(array, None)])
    return None


RULES = (unpacking, shape_lookup)
