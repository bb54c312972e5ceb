"""What the names in the user's code stand for, whatever they are called or imported as."""

from __future__ import annotations

import ast
import builtins
import collections
import functools
import inspect
import sys
import types
from collections.abc import Iterator, Mapping
from typing import Any

import jax

from jaxcrimes.source import (
    UNKNOWN,
    Span,
    bindings_of,
    defined_as,
    enclosing_scopes,
    evaluate,
    is_user_file,
    text_of,
    variables_of,
)

STATIC_FACTS = ("shape", "ndim", "size", "dtype")
_HEAP_TYPE = 1 << 9
_globals_of_file: dict[str, dict[str, Any]] = {}


def quote(node: ast.AST) -> str:
    """The node's code between backticks, shortened to fit in a sentence."""
    return f"`{text_of(node).replace('`', chr(39))}`"


def method_name(node: ast.AST | None) -> str:
    """`append` for `log.append(x)`."""
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""


def root_name(node: ast.AST) -> str | None:
    """`log` for `log.entries[0]`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def contains(outer: ast.AST | None, inner: ast.AST) -> bool:
    return outer is not None and any(node is inner for node in ast.walk(outer))


def is_users(thing: object) -> bool:
    """Whether a function, a module, a class or an object's class comes from the user's files."""
    if isinstance(thing, types.FunctionType):
        return is_user_file(thing.__code__.co_filename)
    if not isinstance(thing, types.ModuleType):
        kind = thing if isinstance(thing, type) else type(thing)
        thing = sys.modules.get(kind.__module__)
        if kind.__module__ == "__main__" or thing is None:
            return bool(kind.__flags__ & _HEAP_TYPE) and kind.__module__ != "builtins"
    file = vars(thing).get("__file__")
    return isinstance(file, str) and is_user_file(file)


def unwrapped(function: object) -> object:
    """The function inside any partials, bound methods and decorators."""
    for _ in range(8):
        if isinstance(function, functools.partial):
            function = function.func
        elif isinstance(function, types.MethodType):
            function = function.__func__
        elif callable(inner := inspect.getattr_static(function, "__wrapped__", None)):
            function = inner
    return function


def remember_globals(frame: types.FrameType) -> None:
    """So that `Scope.at` can read this file after its frames are gone."""
    # The frames that JAX makes up for an error on a gradient's way back have none.
    if frame.f_globals:
        _globals_of_file[frame.f_code.co_filename] = frame.f_globals


def known_files() -> dict[str, dict[str, Any]]:
    """The globals of each file of the user's that is imported, or that a frame was seen in."""
    modules = (each for each in list(sys.modules.values()) if type(each) is types.ModuleType)
    imported = {vars(module).get("__file__"): vars(module) for module in modules}
    found = (imported | _globals_of_file).items()
    return {file: names for file, names in found if type(file) is str and is_user_file(file)}


class Scope:
    """Reads the user's expressions without running any of their code."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables

    @classmethod
    def of(cls, frame: types.FrameType) -> Scope:
        remember_globals(frame)
        return cls(variables_of(frame))

    @classmethod
    def at(cls, span: Span, *known: dict[str, Any]) -> Scope:
        """For a line that is not running: the globals, local imports and aliases, and `known`."""
        names = _NamesAt(span)
        return cls(collections.ChainMap(*known, names) if known else names)  # type: ignore[arg-type]

    def value_of(self, node: ast.AST | None) -> Any:
        return evaluate(node, self._variables)

    def tracers_in(self, node: ast.AST) -> dict[str, Any]:
        """The traced values that an expression mentions, by their code."""
        if isinstance(value := self.value_of(node), jax.core.Tracer):
            return {ast.unparse(node): value}
        if isinstance(node, ast.Attribute) and node.attr in STATIC_FACTS:
            return {}
        found: dict[str, Any] = {}
        for child in ast.iter_child_nodes(node):
            found |= self.tracers_in(child)
        return found

    def api_name(self, call: ast.AST | None) -> str:
        """The name that Python or a library gives what is called, or "" if it is the user's own.

        `unique` for `jnp.unique(x)` under any alias, and `sum` for `x.sum()`.
        """
        if not isinstance(call, ast.Call):
            return ""
        function = self.value_of(call.func)
        if function is UNKNOWN:
            return method_name(call)
        if is_users(unwrapped(function)):
            return ""
        owner = self.value_of(getattr(call.func, "value", None))
        is_method = owner is not UNKNOWN and not isinstance(owner, types.ModuleType)
        return method_name(call) if is_method else defined_as(function)[1]

    def library_of(self, call: ast.AST | None) -> str:
        """The top-level package that the called function comes from, or ""."""
        node = call.func if isinstance(call, ast.Call) else None
        while isinstance(node, ast.Attribute | ast.Name | ast.Call):
            package = defined_as(self.value_of(node))[0]
            if package and (package != "builtins" or isinstance(node, ast.Name)):
                return package
            node = node.func if isinstance(node, ast.Call) else getattr(node, "value", None)
        return ""


class _NamesAt(Mapping[str, Any]):
    def __init__(self, span: Span) -> None:
        self._span = span
        if span.file not in _globals_of_file:
            _globals_of_file[span.file] = known_files().get(span.file, {})
        self._globals = _globals_of_file[span.file]

    def __getitem__(self, name: str) -> Any:
        match _local_definition(name, self._span):
            case None:
                return self._globals.get(name, vars(builtins).get(name, UNKNOWN))
            case ast.expr() as alias:
                return evaluate(alias, vars(builtins) | self._globals)
            case (module, *attributes):
                owner = sys.modules.get(module)
                return functools.reduce(lambda o, a: getattr(o, a, UNKNOWN), attributes, owner)
        return UNKNOWN

    def __iter__(self) -> Iterator[str]:
        return iter(self._globals)

    def __len__(self) -> int:
        return len(self._globals)


@functools.lru_cache(maxsize=4096)
def _local_definition(name: str, span: Span) -> ast.expr | tuple[str, ...] | None:
    """What a function assigns to a name, or the path that it imports. None for a global."""
    found = bindings_of(name, span)
    functions = enclosing_scopes(span)[:-1]
    if not found or not functions or not contains(functions[-1], found[0].target):
        return None
    match found[0].target, found[0].statement:
        case ast.alias(name=member), ast.ImportFrom(module=str(module)):
            return module, member
        case ast.alias(name=module, asname=alias), ast.Import():
            return (module if alias else name,)
    return (found[0].value if len(found) == 1 else None) or ()
