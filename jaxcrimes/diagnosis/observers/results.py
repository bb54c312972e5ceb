"""What a program does with the result of a call that it makes more than once.

`earlier` and `later` are the two calls. They are equal for two passes of a loop.
"""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import (
    JAX_LOOPS,
    is_loop_body,
    is_passed_to,
    loop_around,
    names_in,
    statement_path,
)
from jaxcrimes.evidence.code.uses import calls_reached, is_run_by, uses_of
from jaxcrimes.source import Span, bound_names, enclosing_scopes, own_nodes

_SUMMARIES = {
    *("mean", "sum", "average", "median", "var", "std", "max", "min", "prod", "norm", "cumsum"),
    *("quantile", "percentile", "logsumexp", "count_nonzero", "nanmean", *JAX_LOOPS),
}


def feeds_back(earlier: Span, later: Span) -> bool:
    """Whether the later call is given something that was computed from the earlier one's result."""
    call = statement_path(later)[:1]
    return any([use.node] == call for use in uses_of((earlier,)))


def feeds_next_pass(span: Span) -> bool:
    """Whether the result goes into a computation that builds on its own result of the last pass."""
    loop, uses = loop_around(span), uses_of((span,), until=lambda use: use.called == "split")
    this_pass, next_pass = (
        {use.node for use in uses if use.is_next_pass == is_next and is_run_by(loop, use)}
        for is_next in (False, True)
    )
    return bool(this_pass & next_pass)


def has_other_inputs(earlier: Stack, later: Stack) -> bool:
    """Whether two calls of one function can differ in anything but their key."""
    if earlier != later:
        return _spelled(_arguments(earlier)) != _spelled(_arguments(later))
    loop = loop_around(later[0])
    changing = bound_names(loop, nested=True) if loop else set()
    parts = (part.node for each in _arguments(later) for part in ingredients(each, steps=4))
    return any(names_in(part) & changing for part in parts)


def _arguments(stack: Stack) -> list[Expression]:
    match statement_path(stack[0])[:1]:
        case [ast.Call(func=function, args=arguments, keywords=keywords)]:
            parts = [function, *arguments, *(each.value for each in keywords)]
            return [expression_at(part, stack) for part in parts]
    return []


def _spelled(values: list[Expression]) -> list[str]:
    return [ast.dump(value.made().node) for value in values]


def is_summarised(stack: Stack) -> bool:
    """Whether what is drawn at `stack[0]` is summed up, or drives a simulation, on its way out."""
    is_simulated = any(is_loop_body(span) or feeds_next_pass(span) for span in stack)
    return is_simulated or is_reduced(stack, most_steps=12)


def is_reduced(stack: Stack, most_steps: int) -> bool:
    return bool(calls_reached(stack, most_steps) & _SUMMARIES)


def is_waited_for(span: Span) -> bool:
    return "block_until_ready" in calls_reached((span,), most_steps=1)


def uncalled_wait(span: Span) -> Span | None:
    """Where the function around a call names `block_until_ready`, and does nothing with that."""
    for node in own_nodes(enclosing_scopes(span)[0]):
        match node:
            case ast.Expr(wait) | ast.Assign(value=wait) if node.lineno >= span.line:
                is_method = getattr(wait, "attr", "") == "block_until_ready"
                place = Span.of_node(span.file, wait)
                if is_method and all(use.is_handed_on for use in uses_of((place,))):
                    return place
    return None


def is_timed(stack: Stack) -> bool:
    return any(is_passed_to(span, ("timeit", "repeat")) for span in stack)


def is_thrown_away(span: Span, in_loop: bool) -> bool:
    """Whether the call is made only to warm up, or to be waited for."""
    statement, loop = statement_path(span)[-1], loop_around(span) if in_loop else None
    if isinstance(loop, ast.For | ast.While):
        uses = (use for use in uses_of((span,)) if not use.is_handed_on)
        return is_waited_for(span) or not any(is_run_by(loop, use) for use in uses)
    return is_waited_for(span) or (isinstance(statement, ast.Expr) and not uses_of((span,)))
