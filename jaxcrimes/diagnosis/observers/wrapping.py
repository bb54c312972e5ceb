"""Whether the code around some integer arithmetic treats its result as bits or as an amount."""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.expressions import function_around
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.syntax import loop_around, uses
from jaxcrimes.source import Span

_BIT_CALLS = ("bitwise_xor", "right_shift", "shift_right_logical", "mod", "view", "fold_in")
_AMOUNT_CALLS = ("abs", "absolute", "mean", "clip", "sqrt", "minimum", "maximum")


def _later_nodes(span: Span) -> list[ast.AST]:
    return [node for path in uses(span, hops=2) for node in path]


def is_bit_mixing(span: Span) -> bool:
    """Whether its function, its loop or what uses it is a hash, a checksum or a generator."""
    scope, region = Scope.at(span), function_around(span) or loop_around(span)
    later = _later_nodes(span)
    for node in [*later, *(ast.walk(region) if region else ())]:
        if scope.api_name(node) in _BIT_CALLS:
            return True
        if not isinstance(node, ast.BinOp | ast.AugAssign):
            continue
        if isinstance(node.op, ast.BitXor | ast.RShift | ast.LShift):
            return True
        if isinstance(node.op, ast.Mod | ast.BitAnd) and node in later:
            return True
        if isinstance(node, ast.BinOp) and _is_hash_step(node, scope):
            return True
    return False


def _is_hash_step(node: ast.BinOp, scope: Scope) -> bool:
    """`h * 31 + c`, or a product with a large constant that is no round number."""
    products = [node.left, node.right] if isinstance(node.op, ast.Add) else [node]
    smallest = 31 if isinstance(node.op, ast.Add) else 2**20
    for product in products:
        if isinstance(product, ast.BinOp) and isinstance(product.op, ast.Mult):
            for factor in (product.left, product.right):
                is_cast = isinstance(factor, ast.Call) and len(factor.args) == 1
                number = scope.value_of(factor.args[0] if is_cast else factor)  # type: ignore[attr-defined]
                if type(number) is int and number >= smallest and number % 2:
                    return number % 5 != 0 or number > 2**20
    return False


def is_magnitude(span: Span) -> bool:
    """Whether the result is divided, averaged or clipped, as only an amount is."""
    scope = Scope.at(span)
    return any(
        isinstance(getattr(node, "op", None), ast.Div | ast.FloorDiv)
        or scope.api_name(node) in _AMOUNT_CALLS
        for node in _later_nodes(span)
    )
