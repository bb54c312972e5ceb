"""The expressions that a value was computed from, when only a stack of lines is left of the run."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes.evidence.code.expressions import Entry, Expression
from jaxcrimes.evidence.code.scope import STATIC_FACTS
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path


def expression_at(node: ast.expr, stack: Stack) -> Expression:
    """`node` is at `stack[0]`, and its function's parameters are followed to the other lines."""
    entries: tuple[Entry, ...] = ()
    for caller in reversed(stack[1:]):
        for call in statement_path(caller)[:1]:
            inside = (
                isinstance(call, ast.Call) and Expression(call, caller.file, (), entries).enter()
            )
            entries = inside[0].entries if inside else entries
    return Expression(node, stack[0].file, (), entries)


def ingredients(value: Expression, steps: int) -> Iterator[Expression]:
    """What computed the value, and what computed its operands, so many computations back."""
    history = value.history()
    computed = (each for each in history if getattr(each.node, "attr", "") in (*STATIC_FACTS, "T"))
    yield (made := next(computed, history[-1]))
    if steps and getattr(made.node, "attr", "") not in STATIC_FACTS:
        called = getattr(made.node, "func", None)
        for part in (getattr(called, "value", None), *ast.iter_child_nodes(made.node)):
            part = part.value if isinstance(part, ast.keyword) else part
            if isinstance(part, ast.expr) and part is not called:
                yield from ingredients(made.beside(part), steps - 1)
