"""Reads the user's expressions without running any of their code."""

from __future__ import annotations

import ast
import inspect
from types import FrameType, MemberDescriptorType, ModuleType
from typing import Any

import jax

from jaxcrimes._jax_compat.tracebacks import peek_locals

UNKNOWN: Any = object()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LONGEST_QUOTE = 48


def quote(node: ast.AST) -> str:
    """The node's code between backticks, shortened to fit in a sentence."""
    text = ast.unparse(node).replace("`", "'")
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"


def called_name(node: ast.AST | None) -> str:
    """The last part of the name that a call goes by: `sin` for `np.sin(x)`."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def root_name(node: ast.AST) -> str | None:
    """`log` for `log.entries[0]`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def contains(outer: ast.AST | None, inner: ast.AST) -> bool:
    return outer is not None and any(node is inner for node in ast.walk(outer))


class Scope:
    """The values of a frame's names, attributes and constant subscripts."""

    def __init__(self, frame: FrameType) -> None:
        self._names = frame.f_builtins | frame.f_globals | peek_locals(frame)

    @classmethod
    def of_names(cls, names: dict[str, Any]) -> Scope:
        scope = cls.__new__(cls)
        scope._names = names
        return scope

    def value_of(self, node: ast.AST | None) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self._names.get(node.id, UNKNOWN)
        if isinstance(node, ast.Attribute):
            return _attribute(self.value_of(node.value), node.attr)
        if isinstance(node, ast.Subscript):
            owner, key = self.value_of(node.value), self.value_of(node.slice)
            if type(owner) is dict and type(key) in (str, int):
                return owner.get(key, UNKNOWN)
            if type(owner) in (list, tuple) and type(key) is int and abs(key) < len(owner):
                return owner[key]
        return UNKNOWN

    def tracers_in(self, node: ast.AST) -> dict[str, Any]:
        """The traced values that an expression mentions, by their code."""
        if isinstance(value := self.value_of(node), jax.core.Tracer):
            return {ast.unparse(node): value}
        if isinstance(node, ast.Attribute) and node.attr in ("shape", "ndim", "size", "dtype"):
            return {}
        found: dict[str, Any] = {}
        for child in ast.iter_child_nodes(node):
            found |= self.tracers_in(child)
        return found

    def library_of(self, call: ast.AST | None) -> str:
        """The top-level package that the called function comes from, or ""."""
        node = call.func if isinstance(call, ast.Call) else None
        while isinstance(node, ast.Attribute | ast.Name | ast.Call):
            if (value := self.value_of(node)) is not UNKNOWN:
                if isinstance(value, ModuleType):
                    return value.__name__.partition(".")[0]
                owner = inspect.getattr_static(value, "__module__", None)
                if inspect.isroutine(value):
                    owner = getattr(value, "__module__", None)
                owner = owner if isinstance(owner, str) else type(value).__module__
                if owner != "builtins" or isinstance(node, ast.Name):
                    return owner.partition(".")[0].replace("jaxlib", "jax")
            node = node.func if isinstance(node, ast.Call) else getattr(node, "value", None)
        return ""


def _attribute(owner: Any, name: str) -> Any:
    if owner is UNKNOWN or isinstance(owner, jax.Array):
        return UNKNOWN
    if isinstance(owner, tuple) and name in getattr(type(owner), "_fields", ()):
        return getattr(owner, name)
    value = inspect.getattr_static(owner, name, UNKNOWN)
    if isinstance(value, MemberDescriptorType):
        return getattr(owner, name, UNKNOWN)
    return UNKNOWN if inspect.isdatadescriptor(value) else value
