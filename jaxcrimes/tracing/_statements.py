"""The statements of a file: which lines each one covers, and which names it reads and sets."""

from __future__ import annotations

import ast
import functools
import linecache
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType

from jaxcrimes.source import syntax_tree
from jaxcrimes.trace_records import Listing, SourceLine

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True, eq=False)
class Statement:
    """A simple statement, or the head of a compound one. `body` has the lines below the head."""

    line: int
    node: ast.stmt | None = None
    body: range = range(0)

    @functools.cached_property
    def reads(self) -> list[ast.expr]:
        found = [name for name in self._names if isinstance(name.ctx, ast.Load)]
        return [*found, self.node.target] if isinstance(self.node, ast.AugAssign) else [*found]

    @functools.cached_property
    def sets(self) -> list[ast.expr]:
        return [name for name in self._names if isinstance(name.ctx, ast.Store)]

    @functools.cached_property
    def _names(self) -> list[ast.Name | ast.Attribute]:
        is_skipped = self.node is None or isinstance(self.node, _DEFINITIONS)
        return [] if is_skipped else list(_names_in(self.node, frozenset()))  # type: ignore[arg-type]


def _names_in(node: ast.AST, hidden: frozenset[str]) -> Iterator[ast.Name | ast.Attribute]:
    """Names such as `x` and `self.rate`, less those that a lambda or a comprehension binds."""
    for child in ast.iter_child_nodes(node):
        root = child
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name):
            if root.id not in hidden and isinstance(child, ast.Name | ast.Attribute):
                yield child
        elif isinstance(child, _OWN_SCOPES):
            inside = list(ast.walk(child))
            bound = {n.arg for n in inside if isinstance(n, ast.arg)} | {
                n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
            yield from _names_in(child, hidden | bound)
        elif not isinstance(child, ast.stmt):
            yield from _names_in(child, hidden)


class SourceFile:
    """Without source, as for `python -c`, every line is a statement with no names."""

    def __init__(self, file: str) -> None:
        self._file, self._text = file, linecache.getlines(file)
        self._statements: dict[int, Statement] = {}
        self._unlisted: set[int] = set()
        # Outer statements come first, so that inner ones take over their own lines.
        for node in ast.walk(syntax_tree(file) or ast.Module([], [])):
            if isinstance(node, ast.stmt):
                self._add(node)

    def _add(self, node: ast.stmt) -> None:
        lines = _lines_of(node)
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        outer = self._statements.get(node.lineno)
        if outer and outer.line == node.lineno:
            return  # As in `if x: return y`, which is shown as one.
        if is_text or isinstance(node, ast.Import | ast.ImportFrom):
            self._unlisted.update(lines)
        body = getattr(node, "body", None)
        below = range(_lines_of(body[0]).start, lines.stop) if body else range(0)
        statement = Statement(node.lineno, node, below)
        self._statements.update(
            dict.fromkeys(range(lines.start, below.start or lines.stop), statement)
        )
        self._statements[node.lineno] = statement

    def statement_at(self, line: int) -> Statement:
        return self._statements.get(line) or self._statements.setdefault(line, Statement(line))

    def extent(self, code: CodeType) -> range:
        """The lines of a function or a module; for a lambda, those of the statement around it."""
        node = self.statement_at(code.co_firstlineno).node
        if code.co_name == "<module>" and self._text:
            return range(1, len(self._text) + 1)
        lines = [code.co_firstlineno, *(line for _, _, line in code.co_lines() if line)]
        is_whole = node and (isinstance(node, _DEFINITIONS) or not hasattr(node, "body"))
        return _lines_of(node) if node and is_whole else range(min(lines), max(lines) + 1)

    def listing(self, lines: Iterable[int]) -> Listing:
        shown = (
            SourceLine(line, "".join(self._text[line - 1 : line]).rstrip().expandtabs(4))
            for line in lines
            if line not in self._unlisted
        )
        is_code = (s for s in shown if not self._text or s.text.lstrip()[:1] not in ("", "#"))
        return Listing(self._file, tuple(is_code))


def _lines_of(node: ast.stmt) -> range:
    first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or first) + 1)
