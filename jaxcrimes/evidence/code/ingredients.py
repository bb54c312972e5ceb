"""The expressions that a value was computed from, when only a stack of lines is left of the run."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes.evidence.code.calls import arguments_by_name, function_called
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import STATIC_FACTS
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.source import enclosing_scopes


def maker_of(node: ast.expr, stack: Stack) -> tuple[Expression, Stack]:
    """What computed the value that `node` has at `stack[0]`, and the stack that is left there."""
    history = Expression(node, stack[0].file).history()
    computed = (e for e in history if getattr(e.node, "attr", "") in (*STATIC_FACTS, "T"))
    made = next(computed, history[-1])
    function = enclosing_scopes(made.span)[0]
    for depth, caller in enumerate(stack[1:], 1) if isinstance(made.node, ast.Name) else ():
        call = next(iter(statement_path(caller)), None)
        called = function_called(call, caller.file) if isinstance(call, ast.Call) else None
        if called and called[1] is function and isinstance(call, ast.Call):
            given = arguments_by_name(called[1], call, caller.file).get(ast.unparse(made.node))
            if isinstance(given, ast.expr):
                return maker_of(given, stack[depth:])
    return made, (made.span, *stack[1:])


def ingredients(node: ast.expr, stack: Stack, steps: int) -> Iterator[Expression]:
    """What computed the value, and what computed its operands, so many computations back."""
    made, stack = maker_of(node, stack)
    yield made
    if steps and getattr(made.node, "attr", "") not in STATIC_FACTS:
        owner = getattr(getattr(made.node, "func", None), "value", None)
        for part in (owner, *ast.iter_child_nodes(made.node)):
            part = part.value if isinstance(part, ast.keyword) else part
            if isinstance(part, ast.expr) and part is not getattr(made.node, "func", None):
                yield from ingredients(part, stack, steps - 1)
