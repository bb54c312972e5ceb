"""Reads students' Python without running it."""

from __future__ import annotations

import ast
import re
import symtable
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence

from jaxcrimes.source import bindings_in, bound_names

# Neither the warning filters nor, in Python 3.11, the building of syntax trees is thread-safe.
_PARSING = threading.Lock()
_TOO_MUCH = (ValueError, RecursionError, MemoryError, OverflowError)


def broken_line(source: str) -> int | None:
    """The line of the first syntax error, or None if Python accepts the source."""
    try:
        _compile(source)
    except SyntaxError as error:
        return error.lineno or 1
    except _TOO_MUCH:
        return 1
    return None


def _compile(source: str, flags: int = 0) -> ast.Module:
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, "<answer>", "exec", flags, dont_inherit=True)


def defines(source: str, function: str, nested: bool = False) -> bool:
    """Goes by the text, so that a file with a syntax error is still found."""
    indent = r"[ \t]*" if nested else ""
    definition = rf"^{indent}(def[ \t]+{function}\b|{function}[ \t]*=(?!=))"
    return function in source and bool(re.search(definition, source, re.MULTILINE))


def imports_from(source: str, module: str) -> bool:
    statement = rf"^(from|import)[ \t]+[\w.]*\b{re.escape(module)}\b"
    return bool(re.search(statement, source, re.MULTILINE))


def essence(
    source: str, function: str, dump: Callable[[ast.AST], str] = ast.dump
) -> frozenset[str]:
    """The function and what it uses, less comments, layout and whatever else is in the file."""
    try:
        bindings = _bindings(_compile(source, ast.PyCF_ONLY_AST))
        reached = _reached(bindings, function)
        return frozenset(dump(node) for name in reached for node in bindings.get(name, ()))
    except (SyntaxError, *_TOO_MUCH):
        return frozenset([source])


def without_demo(source: str) -> str:
    """The source less the `if __name__ == "__main__":` block that ends it."""
    last = _statements(source)[-1:]
    if not (last and _is_demo(last[0])):
        return source
    return "\n".join(source.split("\n")[: last[0].lineno - 1]).rstrip() + "\n"


def is_unwritten(source: str, function: str) -> bool:
    """Whether its body is no more than a docstring, `pass`, `...` or a `raise`."""

    def is_filler(node: ast.stmt) -> bool:
        is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return is_constant or isinstance(node, ast.Pass | ast.Raise)

    last = _bindings(ast.Module(_statements(source), [])).get(function, [None])[-1]
    return isinstance(last, ast.FunctionDef) and all(map(is_filler, last.body))


def _statements(source: str) -> list[ast.stmt]:
    try:
        return _compile(source, ast.PyCF_ONLY_AST).body
    except (SyntaxError, *_TOO_MUCH):
        return []


def _is_demo(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return not statement.orelse
    return False


def top_level_names(source: str) -> set[str]:
    """What its statements define or import; nothing if it cannot be parsed."""
    return set(_bindings(ast.Module(_statements(source), [])))


def names_needed(source: str, function: str) -> set[str]:
    """The function, and the names that it reads, directly or through what they stand for."""
    try:
        return _reached(_bindings(_compile(source, ast.PyCF_ONLY_AST)), function)
    except (SyntaxError, *_TOO_MUCH):
        return {function}


def statements_needed(statements: Sequence[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """Those that define or change the names, or anything that these use: enough to run alone."""
    imports = [s for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    imported = bound_names(ast.Module([*imports], []))
    classes = {s.name for s in statements if isinstance(s, ast.ClassDef)}
    changes = {}
    for statement in (s for s in statements if not _is_demo(s)):
        own = bound_names(ast.Module([statement], []))
        is_for_all = getattr(statement, "module", "") == "__future__"
        changes[statement] = (
            own | (_changed_by(statement, classes) - imported) | {*"*" * is_for_all}
        )
    wanted, needed = {"*", *names}, set()
    while new := [s for s, changed in changes.items() if changed & wanted and s not in needed]:
        needed.update(new)
        wanted.update(*(_globals_read(ast.unparse(statement)) for statement in new))
    return [statement for statement in statements if statement in needed]


def _globals_read(source: str) -> Iterator[str]:
    with _PARSING:
        scopes = [symtable.symtable(source, "<answer>", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        yield from (
            x.get_name() for x in scope.get_symbols() if x.is_referenced() and x.is_global()
        )


def _changed_by(statement: ast.stmt, classes: set[str]) -> set[str]:
    """As by `A[0] = 1`, `f.defvjp(...)`, `@f.defjvp`, or registering one of the `classes`."""
    changed = [b.target for b in bindings_in(ast.Module([statement], [])) if not b.is_variable]
    calls = [*getattr(statement, "decorator_list", ())]
    for node in (
        () if isinstance(statement, ast.FunctionDef | ast.ClassDef) else ast.walk(statement)
    ):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            calls.append(node.value.func)
            changed += [x for x in node.value.args if isinstance(x, ast.Name) and x.id in classes]
    changed += [function for function in calls if isinstance(function, ast.Attribute)]
    return {re.split(r"\W", ast.unparse(node))[0] for node in changed} - {""}


def script_run_by(statement: ast.stmt) -> str | None:
    """The file that a `%run` names, once IPython or `code.py` has written that as Python."""
    match statement:
        case ast.Expr(
            ast.Call(
                ast.Attribute(ast.Call(ast.Name("get_ipython")), "run_line_magic"),
                [ast.Constant("run"), ast.Constant(str(line))],
            )
        ):
            words = re.findall(r""""[^"]*"|'[^']*'|\S+""", line)
            return next((word.strip("\"'") for word in words if not word.startswith("-")), None)
    return None


def changed_later(source: str, function: str) -> list[str]:
    """The variables that the function uses, and that are set above it and differently below."""
    try:
        bindings = _bindings(_compile(source, ast.PyCF_ONLY_AST))
        line = getattr(bindings[function][-1], "lineno", 0)
        changed = []
        for name in sorted(_reached(bindings, function)):
            values = [node for node in bindings.get(name, ()) if isinstance(node, ast.Assign)]
            above = [node for node in values if node.lineno < line]
            if above and name != function and ast.dump(above[-1]) != ast.dump(values[-1]):
                changed.append(name)
        return changed
    except (SyntaxError, KeyError, *_TOO_MUCH):
        return []


def _reached(bindings: dict[str, list[ast.AST]], function: str) -> set[str]:
    reached, pending = {function}, [function]
    while pending:
        for statement in bindings.get(pending.pop(), ()):
            names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
            if isinstance(statement, ast.FunctionDef):
                names -= bound_names(statement, nested=True)
            pending += names - reached
            reached |= names
    return reached


def _bindings(module: ast.Module) -> dict[str, list[ast.AST]]:
    bindings: dict[str, list[ast.AST]] = {}
    for statement in module.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            bindings[statement.name] = [statement]
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            origin = ast.Constant(getattr(statement, "module", None))
            for alias in statement.names:
                bindings[alias.asname or alias.name.partition(".")[0]] = [origin, alias]
        elif not _is_demo(statement):
            for name in bound_names(ast.Module([statement], [])):
                bindings.setdefault(name, []).append(statement)
    return bindings
