"""Finding the syntax at a place, and reading it."""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
from collections.abc import Iterator

from jaxcrimes.source._places import Span

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_LONGEST_TEXT = 60
_NOWHERE = ast.Pass(lineno=0, col_offset=0, end_lineno=0, end_col_offset=0)


def syntax_tree(file: str) -> ast.Module | None:
    """The file's syntax as `linecache` holds it, or None if it cannot be parsed."""
    return _parse("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def enclosing_nodes(span: Span) -> list[ast.expr | ast.stmt]:
    """The expressions and statements around a span, innermost first.

    Python starts the span of a method call in a multi-line chain at the method's name, so the
    smallest node that contains the span is wanted, not one that equals it. Without columns the
    innermost node is the statement.
    """
    tree = syntax_tree(span.file)
    return list(_enclosing(tree, span)) if tree else []


# Following a value asks about the same few places thousands of times.
@functools.lru_cache(maxsize=4096)
def _enclosing(tree: ast.Module, span: Span) -> list[ast.expr | ast.stmt]:
    found: list[ast.expr | ast.stmt] = []

    def descend(parent: ast.AST) -> None:
        for child in ast.iter_child_nodes(parent):
            if not isinstance(child, ast.expr | ast.stmt):
                before = len(found)
                descend(child)
                if len(found) > before:
                    return
            elif _contains(_own_extent(child, parent), span):
                found.append(child)
                descend(child)
                return

    descend(tree)
    return found[::-1]


def _own_extent(node: ast.expr | ast.stmt, parent: ast.AST) -> ast.expr | ast.stmt:
    """Python 3.11 gives each piece of an f-string the place of the whole string."""
    if isinstance(parent, ast.JoinedStr) and Span.of_node("", node) == Span.of_node("", parent):
        return node.value if isinstance(node, ast.FormattedValue) else _NOWHERE
    return node


def _contains(node: ast.expr | ast.stmt, span: Span) -> bool:
    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
    last = node.end_lineno or node.lineno
    if span.column is None or span.end_column is None:
        return isinstance(node, ast.stmt) and first <= span.line <= last
    starts_before = (first, node.col_offset) <= (span.line, span.column)
    return starts_before and (span.end_line, span.end_column) <= (last, node.end_col_offset or 0)


def enclosing_scopes(span: Span) -> list[Function | ast.Module]:
    """The functions around a span, innermost first, and last its module."""
    functions = [node for node in enclosing_nodes(span) if isinstance(node, Function)]
    return [*functions, syntax_tree(span.file) or ast.Module([], [])]


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function or module, without what is inside its functions and classes."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, Function | ast.ClassDef):
            yield from own_nodes(child)


def text_of(node: ast.AST) -> str:
    """An expression on one line, shortened in the middle if it is long."""
    text = ast.unparse(node)
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[: _LONGEST_TEXT // 2]}...{text[-_LONGEST_TEXT // 3 :]}"


def function_syntax(function: object) -> tuple[str, Function] | None:
    """The file and definition of a Python function, looking through partials and wrappers."""
    for _ in range(8):
        inner = [inspect.getattr_static(function, name, None) for name in ("__wrapped__", "func")]
        wrapped = inner[0] or (inner[1] and getattr(function, "func", None))
        if wrapped is None:
            break
        function = wrapped
    code = getattr(getattr(function, "__func__", function), "__code__", None)
    if code is None or (tree := syntax_tree(code.co_filename)) is None:
        return None
    found = [
        node
        for node in _functions_in(tree)
        if getattr(node, "name", "<lambda>") == code.co_name
        and min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
        == code.co_firstlineno
    ]
    return (code.co_filename, found[0]) if len(found) == 1 else None


@functools.lru_cache(maxsize=32)
def _functions_in(tree: ast.Module) -> list[Function]:
    return [node for node in ast.walk(tree) if isinstance(node, Function)]


def results_of(function: Function) -> list[ast.expr]:
    """What each of a function's `return` statements gives."""
    if isinstance(function, ast.Lambda):
        return [function.body]
    return [n.value for n in own_nodes(function) if isinstance(n, ast.Return) and n.value]


def returned_expression(function: Function) -> ast.expr | None:
    """What a function returns, if it returns a value in one place."""
    return results[0] if len(results := results_of(function)) == 1 else None


def only_call(function: Function, inside: Span) -> ast.Call | None:
    """The call of a function, or of an `__init__`'s class, that its file names nowhere else."""
    name = getattr(function, "name", None)
    if name == "__init__":
        name = next((n.name for n in enclosing_nodes(inside) if isinstance(n, ast.ClassDef)), None)
    nodes = list(ast.walk(enclosing_scopes(inside)[-1]))
    uses = [n for n in nodes if name and name == getattr(n, "id", getattr(n, "attr", None))]
    calls = [n for n in nodes if isinstance(n, ast.Call) and [n.func] == uses]
    return calls[0] if calls else None
