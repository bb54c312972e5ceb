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

import jax

from jaxcrimes.evidence.code.scope import Scope, method_name, root_name
from jaxcrimes.evidence.code.syntax import ASSIGNMENTS, names_in
from jaxcrimes.evidence.state.objects import (
    Namespace,
    cached_results,
    contents_of,
    filled_cache,
    join_path,
    reachable,
)
from jaxcrimes.source import (
    Function,
    Span,
    bindings_in,
    is_user_file,
    outer_names,
    own_nodes,
    peek_locals,
    syntax_tree,
)

_ADDING = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "put"}
FileAndLine = tuple[str, int]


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


def storing_statement(
    tracer: object, made: list[FileAndLine], frames: list[FrameType]
) -> Store | None:
    frames = [frame for frame in frames if is_user_file(frame.f_code.co_filename)]
    words: set[str] = set()
    for path, thing in _within_reach(frames):
        entries = [("", cached_results(thing)), *contents_of(thing).entries.items()]
        for step, entry in entries:
            if any(tracer is leaf for leaf in _leaves(entry)):
                if cache := filled_cache(thing, step):
                    return Store(*cache)
                words.update(re.findall(r"\w+", join_path(path, step)))
    files = {file for file, _ in made} | {frame.f_code.co_filename for frame in frames}
    writes = [write for file in sorted(files | _user_module_files()) for write in _writes(file)]
    best = max(writes, key=lambda write: _likelihood(write, words, made), default=None)
    if best is None or _likelihood(best, words, made) < 2:
        return None
    holder = best.target.value if isinstance(best.target, ast.Subscript) else best.target
    return Store(Span.of_node(best.file, best.node), f"`{ast.unparse(holder)}`")


def _leaves(thing: object) -> list[object]:
    try:
        return jax.tree.leaves(thing)
    except Exception:  # A dict whose keys cannot be sorted, or a user's own flatten function.
        return [thing]


def _within_reach(frames: list[FrameType]) -> Iterator[tuple[str, object]]:
    for frame in reversed(frames):
        yield from reachable({"": Namespace(frame.f_globals | peek_locals(frame))}, frozenset())


def _user_module_files() -> set[str]:
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    return {file for file in files if isinstance(file, str) and is_user_file(file)}


def _functions_in(file: str) -> list[Function]:
    tree = syntax_tree(file)
    return [node for node in ast.walk(tree) if isinstance(node, Function)] if tree else []


def _writes(file: str) -> Iterator[_Write]:
    for function in _functions_in(file):
        for call in (node for node in own_nodes(function) if isinstance(node, ast.Call)):
            if isinstance(call.func, ast.Attribute) and call.func.attr in _ADDING:
                if ".at[" not in ast.unparse(call.func):
                    yield _Write(file, function, call, call.func.value)
            elif call.args and Scope.at(Span.of_node(file, call)).api_name(call) == "setattr":
                yield _Write(file, function, call, call.args[0])
        outer = outer_names(function)
        for binding in bindings_in(function):
            statement, target = binding.statement, binding.target
            is_outside = not binding.is_variable or binding.name in outer
            if is_outside and isinstance(statement, ASSIGNMENTS) and isinstance(target, ast.expr):
                yield _Write(file, function, statement, target)


def _holds_line(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or line)


def _likelihood(write: _Write, words: set[str], made: list[FileAndLine]) -> float:
    function, target = write.function, write.target
    lines = [line for file, line in made if file == write.file and _holds_line(function, line)]
    bindings = bindings_in(function)
    assigned = [
        (binding.statement.lineno, binding.name)
        for binding in bindings
        if binding.is_variable and isinstance(binding.statement, ASSIGNMENTS)
    ]
    last = getattr(target, "attr", None) or getattr(getattr(target, "slice", None), "value", None)
    stored = names_in(write.node) - names_in(target)
    on_making_line = any(_holds_line(write.node, line) for line in lines)
    evidence = (
        (3, isinstance(last, str) and last in words),
        (2, root_name(target) in words - {b.name for b in bindings if b.is_parameter}),
        (2, bool(lines)),
        (2, on_making_line or any(line in lines and name in stored for line, name in assigned)),
        (1, _is_called_near(write, made)),
        # What a function builds for itself, or sets up in `__init__`, is seldom the leak.
        (-3, root_name(target) in {name for _, name in assigned} - outer_names(function)),
        (-2, getattr(function, "name", "") == "__init__"),
        (-3, isinstance(getattr(write.node, "value", None), ast.Constant)),
    )
    return sum(weight for weight, holds in evidence if holds)


def _is_called_near(write: _Write, made: list[FileAndLine]) -> bool:
    """Whether a function that was running when the tracer was made calls the one that writes."""
    name = getattr(write.function, "name", None)
    running = (f for file, line in made for f in _functions_in(file) if _holds_line(f, line))
    calls = (node for f in running for node in ast.walk(f) if isinstance(node, ast.Call))
    return any(name in (method_name(call), getattr(call.func, "id", "")) for call in calls)
