"""After the fact, finds the statement that put a tracer where it now lies.

Watching every line would slow the program, so the object that holds the tracer is looked for, and
its path is matched against the statements that write outside their function.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.tracebacks import peek_locals
from jaxcrimes.diagnosis._state import Namespace, cached_results, contents_of, join_path, reachable
from jaxcrimes.diagnosis._syntax import FUNCTIONS, called_name, root_name
from jaxcrimes.source import Span, is_user_file, syntax_tree

_ADDING = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "put"}
Place = tuple[str, int]
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True)
class Store:
    span: Span
    holder: str


@dataclass(frozen=True)
class _Write:
    file: str
    function: Function
    node: ast.stmt | ast.expr
    target: ast.expr


def storing_statement(tracer: Any, made: list[Place], frames: list[FrameType]) -> Store | None:
    frames = [frame for frame in frames if is_user_file(frame.f_code.co_filename)]
    words: set[str] = set()
    for path, thing in _within_reach(frames):
        if any(tracer is leaf for leaf in _leaves(cached_results(thing))):
            code = getattr(thing.__wrapped__, "__code__", None)
            if code and is_user_file(code.co_filename):
                span = Span(code.co_filename, code.co_firstlineno, code.co_firstlineno)
                return Store(span, f"the cache of `{code.co_name}`")
        for step, entry in contents_of(thing).entries.items():
            if any(tracer is leaf for leaf in _leaves(entry)):
                words.update(re.findall(r"\w+", join_path(path, step)))
    files = {file for file, _ in made} | {frame.f_code.co_filename for frame in frames}
    writes = [write for file in sorted(files | _user_module_files()) for write in _writes(file)]
    best = max(writes, key=lambda write: _likelihood(write, words, made), default=None)
    if best is None or _likelihood(best, words, made) < 2:
        return None
    holder = best.target.value if isinstance(best.target, ast.Subscript) else best.target
    return Store(Span.of_node(best.file, best.node), f"`{ast.unparse(holder)}`")


def _leaves(thing: Any) -> list[Any]:
    try:
        return jax.tree.leaves(thing)
    except Exception:  # A dict whose keys cannot be sorted, or a user's own flatten function.
        return [thing]


def _within_reach(frames: list[FrameType]) -> Iterator[tuple[str, Any]]:
    for frame in reversed(frames):
        yield from reachable({"": Namespace(frame.f_globals | peek_locals(frame))}, frozenset())


def _user_module_files() -> set[str]:
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    return {file for file in files if isinstance(file, str) and is_user_file(file)}


def _writes(file: str) -> Iterator[_Write]:
    tree = syntax_tree(file)
    for function in ast.walk(tree) if tree else ():
        if not isinstance(function, FUNCTIONS):
            continue
        nodes = list(_own_nodes(function))
        outer = {n for s in nodes if isinstance(s, ast.Global | ast.Nonlocal) for n in s.names}
        for node in nodes:
            if isinstance(node, ast.Call) and called_name(node) in _ADDING:
                target = getattr(node.func, "value", None)
                if target is not None and ".at[" not in ast.unparse(target):
                    yield _Write(file, function, node, target)
            elif isinstance(node, ast.Call) and called_name(node) == "setattr" and node.args:
                yield _Write(file, function, node, node.args[0])
            elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                for target in _targets(node):
                    if not isinstance(target, ast.Name) or target.id in outer:
                        yield _Write(file, function, node, target)


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(parent):
        if not isinstance(child, FUNCTIONS):
            yield child
            yield from _own_nodes(child)


def _targets(node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> list[ast.expr]:
    written = node.targets if isinstance(node, ast.Assign) else [node.target]
    return [part for target in written for part in getattr(target, "elts", [target])]


def _names_in(node: ast.AST) -> set[str]:
    return set(re.findall(r"\w+", ast.unparse(node)))


def _likelihood(write: _Write, words: set[str], made: list[Place]) -> float:
    function, target = write.function, write.target
    lines = [
        line
        for file, line in made
        if file == write.file and function.lineno <= line <= (function.end_lineno or line)
    ]
    nodes = list(_own_nodes(function))
    assigned = [
        (node.lineno, part.id)
        for node in nodes
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
        for part in _targets(node)
        if isinstance(part, ast.Name)
    ]
    outer = {n for s in nodes if isinstance(s, ast.Global | ast.Nonlocal) for n in s.names}
    last = getattr(target, "attr", None) or getattr(getattr(target, "slice", None), "value", None)
    stored = _names_in(write.node) - _names_in(target)
    on_making_line = any(
        write.node.lineno <= line <= (write.node.end_lineno or 0) for line in lines
    )
    evidence = (
        (3, isinstance(last, str) and last in words),
        (2, root_name(target) in words - {"self"}),
        (2, bool(lines)),
        (2, on_making_line or any(line in lines and name in stored for line, name in assigned)),
        (1, _is_called_near(write, made)),
        # What a function builds for itself, or sets up in `__init__`, is seldom the leak.
        (-3, root_name(target) in {name for _, name in assigned} - outer),
        (-2, getattr(function, "name", "") == "__init__"),
        (-3, isinstance(getattr(write.node, "value", None), ast.Constant)),
    )
    return sum(weight for weight, holds in evidence if holds)


def _is_called_near(write: _Write, made: list[Place]) -> bool:
    """Whether a function that was running when the tracer was made calls the one that writes."""
    name = getattr(write.function, "name", None)
    for file, line in made:
        for function in ast.walk(syntax_tree(file) or ast.Module([], [])):
            running = isinstance(function, FUNCTIONS) and (
                function.lineno <= line <= (function.end_lineno or line)
            )
            if running and any(called_name(node) == name for node in ast.walk(function)):
                return True
    return False
