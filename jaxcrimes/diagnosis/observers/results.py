"""What a program does with the result of a call that it makes more than once.

`earlier` and `later` are the two calls. They are equal for two passes of a loop.
"""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.scope import Scope, root_name
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import (
    ASSIGNMENTS,
    JAX_LOOPS,
    calls_reached,
    is_loop_body,
    is_passed_to,
    loop_around,
    names_in,
    statement_path,
)
from jaxcrimes.source import Span, bound_names, enclosing_scopes

_SUMMARIES = {
    *("mean", "sum", "average", "median", "var", "std", "max", "min", "prod", "norm", "cumsum"),
    *("quantile", "percentile", "logsumexp", "count_nonzero", "nanmean", *JAX_LOOPS),
}


def feeds_back(earlier: Span, later: Span) -> bool:
    """Whether the later call is given something that was computed from the earlier one's result."""
    is_loop = earlier == later and loop_around(later)
    assignments = _assignments_in(is_loop or enclosing_scopes(earlier)[0])
    between = [each for each in assignments if is_loop or earlier.line <= each.lineno < later.line]
    return not _computed_from(earlier, between).isdisjoint(_input_names(later))


def feeds_next_pass(span: Span) -> bool:
    """Whether the result goes into a variable that the loop carries on, and never sets afresh."""
    if (loop := loop_around(span)) is None:
        return False
    assignments = _assignments_in(loop)
    computed, carried, fresh = _computed_from(span, assignments), set(), set()
    for each in assignments:
        names = bound_names(each)
        if isinstance(each, ast.AugAssign):
            carried |= names
        elif each.value and Scope.at(span).api_name(each.value) != "split":
            carried |= names & names_in(each.value)
            fresh |= names - names_in(each.value)
    return bool(computed & carried - fresh)


def has_other_inputs(earlier: Span, later: Span) -> bool:
    """Whether the two calls can differ in anything but their key."""
    calls = [ast.dump(node) for span in (earlier, later) for node in statement_path(span)[:1]]
    if len(set(calls)) > 1:
        return True
    loop = loop_around(later) if earlier == later else None
    own, scope = statement_path(later)[:1], Scope.at(later)
    changed: set[str | None] = set()
    for node in ast.walk(loop or enclosing_scopes(later)[0]):
        if not (loop or earlier.line < getattr(node, "lineno", 0) < later.line):
            continue
        if isinstance(getattr(node, "ctx", None), ast.Store):
            changed.add(root_name(node))
        elif isinstance(node, ast.Call) and node not in own and not scope.api_name(node):
            # An object that another of the user's functions is given may be changed in place.
            changed |= names_in(node)
    return not changed.isdisjoint(_input_names(later))


def is_summarised(stack: Stack) -> bool:
    """Whether what is drawn at `stack[0]` is summed up, or drives a simulation, on its way out."""
    return any(is_loop_body(at) or feeds_next_pass(at) or is_reduced(at, hops=4) for at in stack)


def is_reduced(span: Span, hops: int) -> bool:
    return any(name in _SUMMARIES for name, _ in calls_reached(span, hops))


def is_waited_for(span: Span) -> bool:
    return any(name == "block_until_ready" for name, _ in calls_reached(span, hops=1))


def is_timed(stack: Stack) -> bool:
    return any(is_passed_to(span, ("timeit", "repeat")) for span in stack)


def is_thrown_away(span: Span, in_loop: bool) -> bool:
    """Whether the call is made only to warm up, or to be waited for."""
    if is_waited_for(span):
        return True
    match statement_path(span):
        case [_, ast.Expr()]:
            return True
        case [_, ast.Assign() as statement] if in_loop and (loop := loop_around(span)):
            reads = (n for n in ast.walk(loop) if isinstance(n, ast.Name))
            names = bound_names(statement)
            return bool(names) and not any(
                n.id in names and isinstance(n.ctx, ast.Load) for n in reads
            )
    return False


def _assignments_in(region: ast.AST) -> list[ast.Assign | ast.AugAssign | ast.AnnAssign]:
    return [node for node in ast.walk(region) if isinstance(node, ASSIGNMENTS)]


def _input_names(call: Span) -> set[str]:
    return {name for node in statement_path(call)[:1] for name in names_in(node)}


def _computed_from(
    span: Span, assignments: list[ast.Assign | ast.AugAssign | ast.AnnAssign]
) -> set[str]:
    names = {
        name
        for last in statement_path(span)[-1:]
        for name in bound_names(last)
        if isinstance(last, ASSIGNMENTS)
    }
    for _ in range(2):
        for each in assignments:
            if each.value and names & names_in(each.value):
                names |= bound_names(each)
    return names
