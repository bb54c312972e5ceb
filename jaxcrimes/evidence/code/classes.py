"""The user's classes as pytrees: where they are defined, and what flattens and rebuilds them."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import Frames, program_nodes
from jaxcrimes.evidence.code.scope import is_users, known_files
from jaxcrimes.evidence.code.wrappers import Callee, callee_of
from jaxcrimes.source import UNKNOWN, Span, bindings_in, syntax_tree

_REGISTERS = ("register_pytree_node", "register_pytree_with_keys")
BUILDERS = ("__init__", "__post_init__", "__new__")
_DEEPEST = 6


@dataclass(frozen=True)
class Registration:
    """The functions that the user wrote to take a class apart and to put it together."""

    flatten: Callee
    unflatten: Callee


def registration_of(kind: type, frames: Frames) -> Registration | None:
    for file, node in program_nodes(frames, *_REGISTERS):
        if isinstance(node, ast.Call) and len(given := node.args) >= 3:
            call = Expression(node, file, frames)
            if call.scope.value_of(given[0]) is kind and call.scope.api_name(node) in _REGISTERS:
                return Registration(*(callee_of(call.beside(each)) for each in given[1:3]))
    methods = []
    for names in (("tree_flatten", "tree_flatten_with_keys"), ("tree_unflatten",)):
        found = (inspect.getattr_static(kind, name, None) for name in names)
        function: Any = next(filter(None, found), None)
        if is_users(function := getattr(function, "__func__", function)):
            methods.append(Callee.of_function(function))
    return Registration(*methods) if len(methods) == 2 else None


def is_registered(kind: type) -> bool:
    """Whether it is a class of the user's that JAX takes apart."""
    return is_users(kind) and not issubclass(kind, tuple) and jax.tree_util.is_tree_node(kind)


def attributes_of(value: object) -> dict[str, Any]:
    """What an object stores, in its dict or its slots."""
    found = {}
    with contextlib.suppress(AttributeError):
        found = dict(object.__getattribute__(value, "__dict__"))
    for name in getattr(type(value), "__slots__", ()):
        with contextlib.suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    return {name: item for name, item in found.items() if not name.startswith("__")}


def instances_in(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each object of a registered class in a tree, with its path. No flatten function is run."""
    parts: list[tuple[str, Any]] = []
    if isinstance(value, dict):
        parts = [(f"[{key!r}]".replace("'", '"'), item) for key, item in dict.items(value)]
        parts.sort(key=lambda part: part[0])  # JAX rebuilds a dict in the order of its keys.
    elif isinstance(value, tuple | list):
        parts = [(f"[{at}]", item) for at, item in enumerate(value)]
    elif value is not UNKNOWN and jax.tree_util.is_tree_node(type(value)):
        parts = sorted((f".{field}", item) for field, item in attributes_of(value).items())
        if is_registered(type(value)):
            yield name, value
    for path, item in parts if depth < _DEEPEST else ():
        yield from instances_in(name + path, item, depth + 1)


def static_arrays(name: str, tree: object) -> Iterator[tuple[str, object, str]]:
    """Each array that a registered object holds and that is no leaf: its path, owner and field."""
    for path, owner in instances_in(name, tree):
        leaves = {id(leaf) for leaf in jax.tree.leaves(owner)}
        for field, item in attributes_of(owner).items():
            if isinstance(item, jax.Array | np.ndarray) and id(item) not in leaves:
                yield f"{path}.{field}", owner, field


def is_static_field(kind: type, name: str) -> bool:
    """As JAX, Equinox and Flax each mark one."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    marks: Any = next((field.metadata for field in fields if field.name == name), None) or {}
    return bool(marks.get("static")) or marks.get("pytree_node") is False


def class_syntax(kind: type) -> tuple[str, ast.ClassDef] | None:
    for file, names in known_files().items() if is_users(kind) else ():
        if names.get("__name__") == kind.__module__:
            for node in ast.walk(syntax_tree(file) or ast.Pass()):
                if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                    return file, node
    return None


def class_span(kind: type) -> Span | None:
    """The first line of its definition, which is a decorator if it has one."""
    if (syntax := class_syntax(kind)) is None:
        return None
    line = min([syntax[1].lineno, *(node.lineno for node in syntax[1].decorator_list)])
    return Span(syntax[0], line, line)


def _stores(kind: type, field: str) -> Iterator[tuple[str, ast.stmt, ast.expr | None]]:
    """Each statement of its constructors that sets the attribute, with the value that it sets."""
    for file, node in filter(None, map(class_syntax, kind.__mro__)):
        methods = [each for each in node.body if getattr(each, "name", "") in BUILDERS]
        for statement in (inner for method in methods for inner in ast.walk(method)):
            match statement:
                case ast.Expr(value=ast.Call(args=[_, ast.Constant(value=name), value])):
                    if name == field:  # `object.__setattr__`, in a frozen dataclass
                        yield file, statement, value
                case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                    for binding in bindings_in(statement):
                        if getattr(binding.target, "attr", None) == field:
                            yield file, statement, binding.value


def computing_span(kind: type, field: str) -> Span | None:
    """Where a constructor computes an attribute, if it does more than store or convert a value."""
    for file, statement, value in _stores(kind, field):
        if value is None or _is_computed(Expression(value, file)):
            return Span.of_node(file, statement)
    return None


def _is_computed(stored: Expression) -> bool:
    history = stored.history()
    if any(map(_is_constructors_parameter, history)):
        return False
    made = history[-1]
    if isinstance(made.node, ast.Call) and made.scope.api_name(made.node) in ("array", "asarray"):
        return _is_computed(made.beside(made.node.args[0]))
    return not isinstance(made.node, ast.Name) and _uses_arguments(made)


def _is_constructors_parameter(code: Expression) -> bool:
    found = code.binding
    return bool(found and found.is_parameter and getattr(found.statement, "name", "") in BUILDERS)


def _uses_arguments(expression: Expression) -> bool:
    names = (node for node in ast.walk(expression.node) if isinstance(node, ast.Name))
    return any(expression.scope.value_of(name) is UNKNOWN for name in names)


def field_span(kind: type, field: str) -> Span | None:
    """Where the class's body declares a field."""
    for file, node in filter(None, map(class_syntax, kind.__mro__)):
        for statement in node.body:
            if isinstance(statement, ast.AnnAssign) and ast.unparse(statement.target) == field:
                return Span.of_node(file, statement)
    return None
