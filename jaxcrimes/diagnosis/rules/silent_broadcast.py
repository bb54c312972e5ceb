"""Crime 9: a column of shape (n, 1) meets a vector of shape (n,), or every row gets n indices."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from jaxcrimes.diagnosis.observers.broadcasts import ColumnMeetsVector, EveryRowGetsEveryIndex
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.scope import Scope, contains, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import Use, calls_reached, uses_of
from jaxcrimes.source import Origin, Span, defined_as, text_of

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


@rule("every-index-for-every-row", on=EveryRowGetsEveryIndex)
def every_index_for_every_row(event: EveryRowGetsEveryIndex) -> Mistake | None:
    """To pick columns is usual. It is suspect where all that is picked goes into one number."""
    match statement_path(event.stack[0]):
        case [ast.Subscript(table, ast.Tuple([ast.Slice() | ast.Constant(), index])) as node, *_]:
            ends = [use for use in uses_of(event.stack, until=_changes_it) if _changes_it(use)]
        case _:
            return None
    if not ends or not all(map(_makes_one_number, ends)):
        return None
    rows, name = event.rows, text_of(index)
    return Mistake(
        event.stack[0],
        f"{quote(node)} has shape ({rows}, {rows}): `:` gives each of the {rows} rows all "
        f"{rows} entries of `{name}`, and not only its own.",
        f"For one entry of each row, write `{text_of(table)}[jnp.arange(len({name})), {name}]`.",
        # With fewer columns than indices, those cannot be a choice of columns.
        is_certain=event.columns < rows,
    )


def _changes_it(use: Use) -> bool:
    """Whether it does more than pass the array on, scale it or take its logarithm."""
    is_scaling = isinstance(use.node, ast.BinOp) and any(
        isinstance(side, ast.Constant) for side in (use.node.left, use.node.right)
    )
    return not (use.is_handed_on or is_scaling or use.operator is ast.USub or use.called == "log")


def _makes_one_number(use: Use) -> bool:
    if use.called not in (*_AVERAGES, "sum") or not isinstance(use.node, ast.Call):
        return False
    return not use.node.keywords and all(each is use.operand for each in use.node.args)


def _operand(node: ast.AST, is_left: bool) -> ast.AST:
    if isinstance(node, ast.BinOp):
        return node.left if is_left else node.right
    if isinstance(node, ast.Compare):
        return node.left if is_left else node.comparators[0]
    return node


def _is_on_purpose(event: ColumnMeetsVector, column: ast.AST) -> bool:
    is_matching, later = event.operation in _MATCHING, calls_reached(event.stack, _STEPS)
    is_averaged = is_matching and not later.isdisjoint(_AVERAGES)
    written: list[ast.AST] = []
    if isinstance(column, ast.expr):
        maker = next(ingredients(expression_at(column, event.stack), steps=0))
        written = list(ast.walk(maker.node))
        is_turned = _adds_axis([maker.node], maker.span) or getattr(maker.node, "attr", "") == "T"
        is_for_pairs = _is_made_for(event, maker) or _meets_itself(event, maker)
        if is_turned and (is_for_pairs or not is_averaged):
            return True
    made, made_at = _making_statement(event.origins[0]) if event.origins else ([], event.stack[0])
    if any(isinstance(node, ast.keyword) and node.arg == "keepdims" for node in (*written, *made)):
        return not is_matching
    if _adds_axis(made, made_at):
        # A model's input is often made a column that way, and its output inherits the axis.
        is_passed_so = (made_at.file, made_at.line) in [(at.file, at.line) for at in event.stack]
        return is_passed_so or len(event.origins) == 1 or not is_averaged
    # Where its history is unknown, as for a NumPy array, only the look of a loss convicts it.
    return not (event.origins or is_averaged or "sum" in later)


def _is_made_for(event: ColumnMeetsVector, maker: Expression) -> bool:
    """Whether the column is made beside the operation or in a call of it, and not as data."""
    running = [statement_path(span)[0] for span in event.stack]
    making = [maker.node, *(e.call.node for e in maker.entries if e.call.node not in running)]
    is_in_a_call = any(contains(node, part) for node in running for part in making)
    return is_in_a_call or function_around(maker.span) is function_around(event.stack[0])


def _meets_itself(event: ColumnMeetsVector, maker: Expression) -> bool:
    """Whether the column is made from the very vector that it meets, as in `x[:, None] - x`."""
    vector = _operand(statement_path(event.stack[0])[0], not event.column_is_left)
    if not isinstance(vector, ast.expr):
        return False
    made = expression_at(vector, event.stack).made().node
    return any(part.node is made for part in list(ingredients(maker, steps=1))[1:])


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
