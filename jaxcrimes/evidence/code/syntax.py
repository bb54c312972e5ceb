"""The statement, the loop and the call of a library that a place in the user's code is inside."""

from __future__ import annotations

import ast
import functools

from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.source import (
    Function,
    Span,
    enclosing_nodes,
    enclosing_scopes,
)

Path = list[ast.expr | ast.stmt]
ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign)
LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp)
JAX_LOOPS = ("scan", "fori_loop", "while_loop")
_BRANCHING = ("cond", "switch", "piecewise")


def statement_path(span: Span) -> Path:
    """From the span's own node out to its statement."""
    path: Path = []
    for node in enclosing_nodes(span):
        path.append(node)
        if isinstance(node, ast.stmt):
            break
    return path


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def loop_around(span: Span) -> ast.AST | None:
    """The innermost Python loop around the span in its own function."""
    found = next((n for n in enclosing_nodes(span) if isinstance(n, (*LOOPS, Function))), None)
    return found if isinstance(found, LOOPS) else None


@functools.lru_cache(maxsize=1024)
def is_passed_to(span: Span, functions: tuple[str, ...]) -> bool:
    """Whether the function around the span is an argument of one of these library functions."""
    scopes = enclosing_scopes(span)
    name, scope = getattr(scopes[0], "name", None), Scope.at(span)
    return any(
        part is scopes[0] or (isinstance(part, ast.Name) and part.id == name)
        for call in ast.walk(scopes[-1])
        if scope.api_name(call) in functions
        for part in ast.walk(call)
    )


def is_in_branch(span: Span) -> bool:
    """Whether its function is a branch of a `cond`. Under vmap those run whether chosen or not."""
    return is_passed_to(span, _BRANCHING)


def is_loop_body(span: Span) -> bool:
    return is_passed_to(span, JAX_LOOPS)
