"""Where the new state that a call returns goes, as far as the syntax of its function tells."""

from __future__ import annotations

import ast
import itertools
from dataclasses import dataclass

from jaxcrimes.evidence.code.scope import contains
from jaxcrimes.evidence.code.syntax import ASSIGNMENTS, loop_around, names_in, statement_path
from jaxcrimes.source import (
    Function,
    Span,
    bound_names,
    enclosing_scopes,
    outer_names,
    own_nodes,
)

# Positions in nested tuples, from a result to the state in it.
Place = tuple[int, ...]
_MOST_HOPS = 4


@dataclass(frozen=True)
class Dropped:
    """Nothing reads it. `name` is the variable that it was put in, if any."""

    name: str = ""


def fate(span: Span, place: Place, hops: int = _MOST_HOPS) -> Dropped | Place | None:
    """Dropped; or its place in what the function returns; or None if it is used in another way."""
    path = statement_path(span)
    for inner, outer in itertools.pairwise(path):
        match outer:
            case ast.Tuple(elts=parts) if not any(isinstance(p, ast.Starred) for p in parts):
                place = (parts.index(inner), *place)  # type: ignore[arg-type]
            case ast.Subscript(value, ast.Constant(int(at))) if value is inner and place:
                if at != place[0]:
                    return Dropped()
                place = place[1:]
            case ast.Return() | ast.Lambda():
                return place
            case ast.Expr():
                return Dropped()
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if hops:
                return _assigned(Span.of_node(span.file, outer), outer, target, place, hops)
            case _:
                return None
    return None


def _assigned(
    span: Span, statement: ast.stmt, target: ast.expr, place: Place, hops: int
) -> Dropped | Place | None:
    while place and isinstance(target, ast.Tuple | ast.List):
        if any(isinstance(part, ast.Starred) for part in target.elts) or place[0] >= len(
            target.elts
        ):
            return None
        target, place = target.elts[place[0]], place[1:]
    scope, loop = enclosing_scopes(span)[0], loop_around(span)
    if not isinstance(target, ast.Name) or target.id in outer_names(scope):
        return None
    own = set(own_nodes(scope))
    names = (node for node in ast.walk(scope) if isinstance(node, ast.Name))
    reads = [node for node in names if node.id == target.id and isinstance(node.ctx, ast.Load)]
    if any(node not in own and _may_read_later(node, span) for node in reads):
        return None
    reads = [node for node in reads if node in own]
    if loop:  # What is read only after the loop is the last pass's alone.
        return None if any(contains(loop, node) for node in reads) else Dropped(target.id)
    later = [node for node in reads if node.lineno > (statement.end_lineno or 0)]
    fates = [fate(Span.of_node(span.file, node), place, hops - 1) for node in later]
    if None in fates:
        return None
    return next((each for each in fates if not isinstance(each, Dropped)), Dropped(target.id))


def _may_read_later(read: ast.Name, assignment: Span) -> bool:
    """For a read in an inner function: whether it means this variable, and may run afterwards."""
    outer = enclosing_scopes(assignment)
    inner = enclosing_scopes(Span.of_node(assignment.file, read))[: -len(outer)]
    if not inner or any(read.id in bound_names(each) - outer_names(each) for each in inner):
        return False
    if read.lineno > assignment.line or not isinstance(outer[0], Function):
        return True
    name, loop = getattr(inner[-1], "name", None), loop_around(assignment)
    uses = (node for node in own_nodes(outer[0]) if isinstance(node, ast.Name) and node.id == name)
    return bool(loop) or any(node.lineno > assignment.end_line for node in uses)


def advances(span: Span) -> bool:
    """Whether the next pass of the Python loop around a call is given something from its result."""
    if (loop := loop_around(span)) is None:
        return False
    statement = statement_path(span)[-1]
    assignments = [node for node in ast.walk(loop) if isinstance(node, ASSIGNMENTS)]
    assignments.sort(key=lambda node: node.lineno)
    computed, inputs = bound_names(statement), names_in(getattr(statement, "value", statement))
    for each in assignments:
        if each.lineno > statement.lineno and each.value and computed & names_in(each.value):
            computed |= bound_names(each)
    for each in reversed(assignments):
        if each.lineno < statement.lineno and each.value and inputs & bound_names(each):
            inputs = inputs - bound_names(each) | names_in(each.value)
    targets = names_in(loop.target) if isinstance(loop, ast.For) else set()
    return bool(computed & inputs - targets)
