"""Crime 9: a column of shape (n, 1) meets a vector of shape (n,)."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from jaxcrimes.diagnosis.observers.broadcasts import ColumnMeetsVector
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.expressions import Expression, function_around
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.scope import Scope, contains, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import calls_reached
from jaxcrimes.source import Origin, Span, defined_as

_MATCHING = ("subtract", "equal", "not_equal")
_AVERAGES = {"mean", "nanmean", "average"}
_STEPS = 4
_ADDING_AXES = ("expand_dims", "atleast_2d", "ix_")


@rule("column-meets-vector", on=ColumnMeetsVector)
def column_meets_vector(event: ColumnMeetsVector) -> Mistake | None:
    if not (path := statement_path(event.stack[0])):
        return None
    column = _operand(path[0], event.column_is_left)
    if _is_on_purpose(event, column):
        return None
    size, name = event.size, quote(column) if column is not path[0] else "One operand"
    return Mistake(
        event.stack[0],
        f"{name} has shape ({size}, 1) and the other operand has shape ({size},). They broadcast "
        f"to ({size}, {size}), which pairs every element with every other.",
        "Drop the extra axis with `[:, 0]` or `.squeeze(-1)`. If you want all pairs, say so by "
        "writing `[None, :]` on the vector.",
        event.origins,
        # All pairs are often wanted, but hardly where they are only summed up, as in a loss.
        is_certain=not calls_reached(event.stack, _STEPS).isdisjoint({*_AVERAGES, "sum"}),
    )


def _operand(node: ast.AST, is_left: bool) -> ast.AST:
    if isinstance(node, ast.BinOp):
        return node.left if is_left else node.right
    if isinstance(node, ast.Compare):
        return node.left if is_left else node.comparators[0]
    return node


def _is_on_purpose(event: ColumnMeetsVector, column: ast.AST) -> bool:
    span, is_matching = event.stack[0], event.operation in _MATCHING
    parts = (
        list(ingredients(expression_at(column, event.stack), steps=1))
        if isinstance(column, ast.expr)
        else []
    )
    if (
        parts
        and (
            _adds_axis([parts[0].node], parts[0].span) or getattr(parts[0].node, "attr", "") == "T"
        )
        and not _is_older(parts[0], event)
    ):
        return True
    written = [node for part in parts[:1] for node in ast.walk(part.node)]
    later = calls_reached(event.stack, _STEPS)
    is_averaged = is_matching and not later.isdisjoint(_AVERAGES)
    is_defined_so = any(_adds_axis([p.node], p.span) and not _is_older(p, event) for p in parts[:1])
    made, made_at = _making_statement(event.origins[0]) if event.origins else ([], span)
    if any(isinstance(node, ast.keyword) and node.arg == "keepdims" for node in (*written, *made)):
        return not is_matching
    if _adds_axis(made, made_at):
        is_passed_so = any(
            (at.file, at.line) == (made_at.file, made_at.line) for at in event.stack[1:]
        )
        # A model's input is often made a column that way, and its output inherits the axis.
        return is_passed_so or len(event.origins) == 1 or is_defined_so or not is_averaged
    # Where its history is unknown, as for a NumPy array, only the look of a loss convicts it.
    return is_defined_so or not (event.origins or is_averaged or "sum" in later)


def _is_older(made: Expression, event: ColumnMeetsVector) -> bool:
    """Whether the column was made as data, and not for this operation or a call that led to it."""
    functions = {function_around(span) for span in event.stack}
    is_in_a_call = any(contains(statement_path(span)[0], made.node) for span in event.stack)
    return function_around(made.span) not in functions and not is_in_a_call


def _making_statement(origin: Origin) -> tuple[list[ast.AST], Span]:
    span = Span(origin.file, origin.line, origin.line)
    simple = [node for node in statement_path(span) if not hasattr(node, "body")]
    return [part for node in simple for part in ast.walk(node)], span


def _adds_axis(nodes: Iterable[ast.AST], span: Span) -> bool:
    scope = Scope.at(span)
    for node in nodes:
        if isinstance(node, ast.Subscript):
            parts = getattr(node.slice, "elts", [node.slice])
            is_grid = "ogrid" in defined_as(scope.value_of(node.value))[1].lower()
            if is_grid or any(scope.value_of(part) is None for part in parts):
                return True
        elif isinstance(node, ast.keyword) and node.arg == "sparse":
            return True
        elif isinstance(node, ast.Call) and (name := scope.api_name(node)):
            sizes = [size for arg in node.args for size in getattr(arg, "elts", [arg])]
            ends_in_one = len(sizes) > 1 and getattr(sizes[-1], "value", None) == 1
            if name in _ADDING_AXES or (name == "reshape" and ends_in_one):
                return True
    return False
