"""What a block of statements reads and assigns, and whether it can become a function."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.text import SourceText
from jaxcrimes.source import (
    Function,
    Span,
    bindings_in,
    enclosing_nodes,
    enclosing_scopes,
    outer_names,
    own_nodes,
)

_COLON = re.compile(r"(?:[\s)\\]|#.*)*:")
_MOVABLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.If, ast.For, ast.While, ast.Pass)
_UNMOVABLE = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)


def nodes_of(block: Sequence[ast.AST]) -> list[ast.AST]:
    return list(own_nodes(ast.Module(list(block), [])))  # type: ignore[arg-type]


def assigned(block: Sequence[ast.stmt]) -> list[str]:
    return list(dict.fromkeys(each.name for each in bindings_in(ast.Module(list(block), []))))


def is_movable(block: Sequence[ast.stmt], failure: Failure, *jumps: ast.AST) -> bool:
    """Whether it only computes and assigns plain names, and jumps nowhere but at `jumps`."""
    for node in nodes_of(block):
        match node:
            case ast.Expr(ast.Call(function)):
                name = getattr(failure.scope.value_of(function), "__name__", "")
                if name not in ("print", "debug_print"):
                    return False
            case ast.Attribute(ctx=ast.Store()) | ast.Name(id="super" | "locals"):
                return False
            case ast.Subscript(ctx=ast.Store()):
                return False
            case ast.Constant(str()) | ast.JoinedStr() if node.lineno != node.end_lineno:
                return False  # Indenting it would change it.
            case ast.stmt() if not isinstance(node, _MOVABLE) and node not in jumps:
                return False
        if isinstance(node, _UNMOVABLE):
            return False
    scope = enclosing_scopes(failure.span)[0]
    return outer_names(scope).isdisjoint(assigned(block))


def is_read_after(name: str, statement: ast.stmt, file: str) -> bool:
    """Whether code outside the statement may see what it leaves in the variable."""
    span = Span.of_node(file, statement)
    scope, inside = enclosing_scopes(span)[0], set(ast.walk(statement))
    around = enclosing_nodes(span)
    around = around[: around.index(scope)] if scope in around else around
    loops = [n for n in around if isinstance(n, ast.For | ast.While) and n is not statement]
    first = min(node.lineno for node in (statement, *loops))
    closures = (n for n in own_nodes(scope) if isinstance(n, Function) and n not in inside)
    captured = {
        node
        for function in closures
        if name not in {each.name for each in bindings_in(function)}
        for node in ast.walk(function)
    }
    reads = (n for n in (*own_nodes(scope), *captured) if _reads(n, name) and n not in inside)
    return any(node.lineno >= first or node in captured for node in reads)  # type: ignore[attr-defined]


def _reads(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.AugAssign):
        return getattr(node.target, "id", "") == name
    return isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)


def is_bound_before(name: str, statement: ast.stmt, file: str) -> bool:
    scope = enclosing_scopes(Span.of_node(file, statement))[0]
    earlier = (each for each in bindings_in(scope) if each.name == name)
    return any(each.target.lineno < statement.lineno for each in earlier)  # type: ignore[attr-defined]


def following(statement: ast.stmt, file: str) -> tuple[ast.AST, list[ast.stmt]]:
    """What holds the statement, and the statements after it in its block."""
    span = Span.of_node(file, statement)
    for holder in (*enclosing_nodes(span), enclosing_scopes(span)[-1]):
        for _, block in ast.iter_fields(holder):
            if isinstance(block, list) and statement in block:
                return holder, block[block.index(statement) + 1 :]
    return statement, []


def head_end(text: SourceText, last: ast.AST, body: Sequence[ast.stmt]) -> int | None:
    """The place after the colon that follows `last`. None if the body is on the same line."""
    colon = _COLON.match(text.text, text.end(last))
    return colon.end() if colon and colon.end() < text.offset(body[0].lineno) else None


def indented(lines: Sequence[str], step: str) -> str:
    return "".join(step + line if line.strip() else line for line in lines)
