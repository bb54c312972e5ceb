"""The small edits of a function that undo the usual slips: an axis, a name, a sign, a count."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_AXIS_WORDS = ("axis", "in_axes", "out_axes")
_REDUCTIONS = ("sum", "mean", "max", "min", "norm", "std", "var", "argmax", "argmin", "cumsum")
_RELATED_FUNCTIONS = (
    ("sum", "mean"),
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("floor", "ceil", "round"),
    ("softmax", "log_softmax"),
    ("std", "var"),
    ("any", "all"),
    ("set", "add"),
    ("zeros", "ones"),
)
_RELATED_OPERATORS = (
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


class Edit(NamedTuple):
    """`words` say what sort of change it is, and follow "with"."""

    node: ast.expr
    replacement: ast.expr
    words: str


def edits_of(nodes: list[ast.expr], alike: Callable[[ast.Name], list[str]]) -> Iterator[Edit]:
    """The likeliest first. `alike` gives the code of what a variable could be mistaken for."""
    for kind in (_axes, _functions, _operators, _orders_and_counts):
        for node in nodes:
            yield from kind(node)
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            for code in alike(node):
                other = ast.parse(code, mode="eval").body
                yield Edit(node, other, "another of your variables in its place")


def _with(node: ast.expr, **fields: Any) -> ast.expr:
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def _axes(node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        column = ast.Tuple([ast.Slice(), node.slice], ast.Load())
        yield Edit(node, _with(node, slice=column), "that index on another axis")
    if not isinstance(node, ast.Call):
        return
    given = [keyword for keyword in node.keywords if keyword.arg in _AXIS_WORDS]
    for axis in map(ast.Constant, (0, 1, -1)):
        for keyword in given:
            others = [ast.keyword(k.arg, axis) if k is keyword else k for k in node.keywords]
            yield Edit(node, _with(node, keywords=others), f"another `{keyword.arg}`")
        if not given and getattr(node.func, "attr", None) in _REDUCTIONS:
            along = [*node.keywords, ast.keyword("axis", axis)]
            for more in ([], [ast.keyword("keepdims", ast.Constant(True))]):
                yield Edit(node, _with(node, keywords=along + more), "an `axis` given")


def _functions(node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        for names in (names for names in _RELATED_FUNCTIONS if node.attr in names):
            for name in (name for name in names if name != node.attr):
                yield Edit(node, _with(node, attr=name), f"another function than `{node.attr}`")


def _operators(node: ast.expr) -> Iterator[Edit]:
    def others(operator: ast.AST) -> list[ast.AST]:
        related = (kinds for kinds in _RELATED_OPERATORS if type(operator) in kinds)
        return [kind() for kinds in related for kind in kinds if kind is not type(operator)]

    if isinstance(node, ast.BinOp):
        for operator in others(node.op):
            yield Edit(node, _with(node, op=operator), "another operator")
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        for operator in others(node.ops[0]):
            yield Edit(node, _with(node, ops=[operator]), "another comparison")
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield Edit(node, node.operand, "the other sign")


def _orders_and_counts(node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div | ast.MatMult):
        yield Edit(node, _with(node, left=node.right, right=node.left), "its two sides exchanged")
    elif isinstance(node, ast.Call):
        for at in range(len(node.args) - 1):
            args = [*node.args[:at], node.args[at + 1], node.args[at], *node.args[at + 2 :]]
            yield Edit(node, _with(node, args=args), "its arguments in another order")
    elif isinstance(node, ast.Constant) and type(node.value) is int:
        for step in (1, -1):
            yield Edit(node, _with(node, value=node.value + step), "another number in its place")
