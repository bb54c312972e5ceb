"""Where an expression's value goes, as far as the syntax of its function tells."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes.diagnosis._syntax import FUNCTIONS, called_name
from jaxcrimes.source import Span, enclosing_nodes, syntax_tree

Path = list[ast.expr | ast.stmt]
_ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign)
_BRANCHING = ("cond", "switch", "piecewise")


def scope_of(span: Span) -> ast.AST:
    """The function around the span, or else its module."""
    functions = (node for node in enclosing_nodes(span) if isinstance(node, FUNCTIONS))
    return next(functions, None) or syntax_tree(span.file) or ast.Module([], [])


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
    if hops and path and isinstance(path[-1], _ASSIGNMENTS):
        names = assigned_names(path[-1])
        for node in ast.walk(scope_of(span)):
            is_use = (
                isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names
            )
            if is_use and isinstance(node, ast.Name) and node.lineno > span.end_line:
                yield from uses(Span.of_node(span.file, node), hops - 1)


def assigned_names(statement: ast.AST) -> set[str]:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", ast.Pass())]
    parts = (node for target in targets for node in ast.walk(target))
    return {n.id for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def definitions(node: ast.AST, span: Span) -> list[ast.AST]:
    """The expression, and the assignments in its function to the names in it."""
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    statements = (s for s in ast.walk(scope_of(span)) if isinstance(s, _ASSIGNMENTS))
    return [node, *(statement for statement in statements if names & assigned_names(statement))]


def is_in_branch(span: Span) -> bool:
    """Whether its function is a branch of a `cond`. Under vmap those run whether chosen or not."""
    scope, tree = scope_of(span), syntax_tree(span.file) or ast.Module([], [])
    name = getattr(scope, "name", None)
    return any(
        part is scope or (isinstance(part, ast.Name) and part.id == name)
        for call in ast.walk(tree)
        if called_name(call) in _BRANCHING
        for part in ast.walk(call)
    )
