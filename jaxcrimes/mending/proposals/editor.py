"""Collects the changes of one edit, and the imports and new names that they need."""

from __future__ import annotations

import ast
import builtins
import itertools
import pkgutil
import re
from collections.abc import Iterable
from typing import Any

from jaxcrimes.evidence.code.scope import Scope, known_files
from jaxcrimes.mending.drafts import Change, Kind, Proposal
from jaxcrimes.mending.text import SourceText
from jaxcrimes.source import Span, enclosing_nodes, enclosing_scopes

# What gets an import of its own, and the name that it is given. The rest is reached from these.
_IMPORTS = {
    "jax": ("jax", "import jax"),
    "jax.numpy": ("jnp", "import jax.numpy"),
    "numpy": ("np", "import numpy"),
    "equinox": ("eqx", "import equinox"),
    "dataclasses": ("dataclasses", "import dataclasses"),
    "functools": ("functools", "import functools"),
}
_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.ListComp, ast.Dict)


class Editor(SourceText):
    """For changes near `span`, where names are looked up."""

    def __init__(self, span: Span) -> None:
        super().__init__(span.file)
        self._span, self.scope = span, Scope.at(span)
        self._globals = known_files().get(span.file, {})
        self._changes: list[Change] = []
        self._imported: dict[str, str] = {}
        self._taken = {*re.findall(r"\w+", self._code()), *self._globals, *vars(builtins)}

    def _code(self) -> str:
        return ast.unparse(enclosing_scopes(self._span)[-1])

    def fresh(self, name: str) -> str:
        """A name that the file does not use."""
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        name = next(each for each in itertools.chain([name], numbered) if each not in self._taken)
        self._taken.add(name)
        return name

    def name(self, path: str) -> str:
        """How the user's code spells something such as `jax.lax.cond`, with an import if needed."""
        thing = pkgutil.resolve_name(path)
        usual = _IMPORTS.get(path, (path.rpartition(".")[2],))[0]
        others = sorted(n for n, value in self._globals.items() if value is thing and n[0] != "_")
        for name in (usual, *others):
            if self.scope.value_of(ast.Name(name)) is thing:
                return name
        if path not in _IMPORTS:
            owner, _, last = path.rpartition(".")
            return f"{self.name(owner)}.{last}"
        if path not in self._imported:
            # `import jax.numpy as jnp` holds the word `jax`, and does not bind it.
            is_free = not re.search(rf"(?<![\w.])(?<!import )(?<!from ){usual}\b", self._code())
            name = self._imported[path] = usual if is_free else self.fresh(usual)
            self._import(_IMPORTS[path][1] + f" as {name}" * (name != path))
        return self._imported[path]

    def _import(self, statement: str) -> None:
        """After JAX's own import, since the lines before that may set up its environment."""
        scopes = enclosing_scopes(self._span)
        bodies = [scope.body for scope in reversed(scopes) if isinstance(scope.body, list)]
        earlier = [node for body in bodies for node in body if node.lineno < self._span.line]
        imports = [node for node in earlier if isinstance(node, ast.Import | ast.ImportFrom)]
        of_jax = [node for node in imports if re.match(r"\w+ jax\b", ast.unparse(node))]
        has_docstring = ast.get_docstring(scopes[-1]) is not None  # type: ignore[arg-type]
        if anchors := of_jax or imports or earlier[: int(has_docstring)]:
            self.add_below(anchors[-1], [self.margin(anchors[-1]) + statement])
        else:
            first = min(n.lineno for n in ast.walk(bodies[0][0]) if hasattr(n, "lineno"))
            self.put(self.offset(first), self.offset(first), f"{statement}\n")

    def operand(self, node: ast.expr) -> str:
        """Its code, in brackets unless it can stand before a dot or beside any operator."""
        is_number = isinstance(node, ast.Constant)
        return self.of(node) if isinstance(node, _ATOMS) or is_number else f"({self.of(node)})"

    def argument(self, node: ast.expr) -> str:
        """Its code, fit to stand between commas."""
        text = self.of(node)
        if isinstance(node, ast.Tuple):
            is_bracketed = not node.elts or self.start(node) < self.start(node.elts[0])
            return text if is_bracketed and text.endswith(")") else f"({text})"
        return f"({text})" if isinstance(node, ast.NamedExpr) else text

    def call(self, path: str, *arguments: str) -> str:
        return f"{self.name(path)}({', '.join(arguments)})"

    def put(self, start: int, end: int, text: str) -> None:
        """A comment that would be lost is moved to a line of its own, above the statement."""
        lost = [each for at, each in self.comments() if start <= at < end and each not in text]
        if lost:
            around = enclosing_nodes(self.span(start, start + 1))
            statement = next((n for n in around if isinstance(n, ast.stmt)), None)
            if statement:
                self.add_above(statement, [self.margin(statement) + each for each in lost])
        self._changes.append(Change(start, end, text))

    def replace(self, node: ast.AST, text: str) -> Editor:
        self.put(self.start(node), self.end(node), text)
        return self

    def wrap(self, node: ast.expr, path: str, *more: str) -> Editor:
        """Make it the first argument of a call."""
        return self.replace(node, self.call(path, self.argument(node), *more))

    def add_above(self, node: ast.stmt, lines: Iterable[str]) -> None:
        at = self.offset(node.lineno)
        self._changes.append(Change(at, at, "".join(f"{line}\n" for line in lines)))

    def add_below(self, node: Any, lines: Iterable[str]) -> None:
        at = self.offset(node.end_lineno + 1)
        self._changes.append(Change(at, at, "".join(f"{line}\n" for line in lines)))

    def add_argument(self, call: ast.Call, text: str) -> Editor:
        ends = [self.end(each) for each in (*call.args, *call.keywords)]
        at = max(ends, default=self.end(call) - 1)
        rest = self.text[at : self.end(call) - 1]
        at += rest.partition("#")[0].rfind(")") + 1
        self.put(at, at, ", " * bool(ends) + text)
        return self

    def remove_keyword(self, call: ast.Call, keyword: ast.keyword) -> Editor:
        """With the comma before it, or after it if it comes first."""
        parts = sorted((*call.args, *call.keywords), key=self.start)
        at = parts.index(keyword)
        start = self.text.index(",", self.end(parts[at - 1])) if at else self.start(keyword)
        following = self.start(parts[1]) if parts[1:] else self.end(call) - 1
        self.put(start, self.end(keyword) if at else following, "")
        return self

    def proposal(self, meaning: str, kind: Kind, advice: str = "") -> Proposal:
        changes = sorted(self._changes, key=lambda change: (change.start, change.end))
        return Proposal(meaning, kind, self.file, self.text, tuple(changes), advice)
