"""Where an expression's value comes from and goes, as far as the syntax of its function tells."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator

from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.source import (
    Function,
    Span,
    bindings_in,
    bound_names,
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


def uses(span: Span, hops: int) -> Iterator[Path]:
    """The span's own path, then that of each later use of the names that it is assigned to."""
    path = statement_path(span)
    yield path
    if hops and path and isinstance(path[-1], ASSIGNMENTS):
        names = bound_names(path[-1])
        for node in ast.walk(enclosing_scopes(span)[0]):
            match node:
                case ast.Name(name, ast.Load()) if name in names and node.lineno > span.end_line:
                    yield from uses(Span.of_node(span.file, node), hops - 1)


def calls_reached(span: Span, hops: int) -> Iterator[tuple[str, ast.Call]]:
    """Each call that the value goes into, with the name that its library gives it."""
    scope = Scope.at(span)
    for path in uses(span, hops):
        yield from ((scope.api_name(n), n) for n in path[1:] if isinstance(n, ast.Call))


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def definitions(node: ast.AST, span: Span) -> list[ast.AST]:
    """The nodes of the expression, and of the assignments in its function to the names in it."""
    names = names_in(node)
    statements = (
        binding.statement
        for binding in bindings_in(enclosing_scopes(span)[0])
        if binding.name in names and isinstance(binding.statement, ASSIGNMENTS)
    )
    return [part for source in (node, *statements) for part in ast.walk(source)]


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
