"""The values that a failing expression works on, each with the user's code for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes._jax_compat.refused_calls import is_reflected_operator
from jaxcrimes.evidence.code.arguments import Argument, Leaf, are_same_arrays
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import STATIC_FACTS
from jaxcrimes.evidence.errors.failed_frame import FailedFrame
from jaxcrimes.source import UNKNOWN, arguments_of


def operand_nodes(node: ast.AST | None) -> list[ast.expr]:
    """What an operation works on. For a method, its object comes first: `x` for `x.at[i].set`."""
    match node:
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return [left, right]
        case ast.AugAssign(target=left, value=right) | ast.Subscript(value=left, slice=right):
            return [left, right]
        case ast.Attribute(value=only) | ast.For(iter=only) | ast.UnaryOp(operand=only):
            return [only]
        case ast.Name():
            return [node]
        case ast.Call(callee, args, keywords):
            owners = [callee.value] if isinstance(callee, ast.Attribute) else []
            match owners:
                case [ast.Subscript(value=ast.Attribute(value=updated, attr="at"))]:
                    owners = [updated]
            return [*owners, *args, *(each.value for each in keywords)]
    return []


def direct_operands(failed: FailedFrame) -> list[Argument]:
    """What went into the very operation that failed, also where the line computes it."""
    written = [failed.code(node) for node in operand_nodes(failed.node)]
    if call := failed.user_call:
        callee = getattr(failed.call, "func", None)
        if call.callee.owner or not isinstance(callee, ast.Attribute):
            return list(call.arguments)
        received = call.received_self if written[0].node is callee.value else UNKNOWN
        return [Argument.of(written[0], received, is_receiver=True), *call.arguments]
    below = next(iter(failed.inner_frames), None)
    # An operator's method replaces an operand only by the same one as an array.
    got = arguments_of(below, UNKNOWN, even_if_rebound=True)[0] if below else []
    if failed.node is None:  # There is no source.
        return [Argument("", at, None, value) for at, value in enumerate(got, 1)]
    # An operator calls a method of either operand, and only a known one tells which.
    orders = [got[:2], got[1::-1]] if below and len(got) > 1 else []
    for order in orders[::-1] if below and is_reflected_operator(below) else orders:
        if are_same_arrays([each.value for each in written], order):
            return list(map(Argument.of, written, order))
    return list(map(Argument.of, written))


def operands(failure: FailedFrame) -> list[Argument]:
    """A call's arguments, then every other value that the failing expression names."""
    call = failure.user_call
    given = [each for each in call.arguments if each.value is not UNKNOWN] if call else []
    seen = {id(each.value) for each in given}
    return given + [Argument.of(e) for e in named_values(failure) if id(e.value) not in seen]


def named_values(failure: FailedFrame) -> list[Expression]:
    """The variables, attributes and items in the failing expression whose values are known."""
    whole = failure.expression
    return list(_lookups(failure.code(whole))) if isinstance(whole, ast.expr) else []


def leaves_on_line(failure: FailedFrame) -> list[Leaf]:
    return [leaf for each in operands(failure) for leaf in each.leaves]


def _lookups(code: Expression) -> Iterator[Expression]:
    node = code.node
    is_lookup = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    is_part = getattr(node, "attr", "") in STATIC_FACTS or callable(code.value)
    if is_lookup and code.value is not UNKNOWN and not is_part:
        yield code
        return
    for child in ast.iter_child_nodes(node):
        part = child.value if isinstance(child, ast.keyword) else child
        if isinstance(part, ast.expr):
            yield from _lookups(code.beside(part))
