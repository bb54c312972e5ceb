"""The value of an expression in a frame, found without running any of the user's code."""

from __future__ import annotations

import ast
import functools
import inspect
import operator
import types
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any

from jaxcrimes.source._frames import peek_locals

UNKNOWN: Any = object()
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_ARRAY_PACKAGES = ("jax", "jaxlib", "numpy")
_ARRAY_FACTS = ("shape", "ndim", "size", "dtype")
_BOUND_ON_ACCESS = (types.FunctionType, types.MethodDescriptorType, types.MemberDescriptorType)


def variables_of(frame: types.FrameType) -> ChainMap[str, Any]:
    """Every name that a frame can see. `.maps[0]` is a copy of its locals, free to change."""
    return ChainMap(peek_locals(frame), frame.f_globals, frame.f_builtins)


def evaluate(node: ast.AST | None, variables: Mapping[str, Any]) -> Any:
    """The object that an expression names, or `UNKNOWN` if finding it would run code.

    It knows names, literals, tuples and lists (both as a tuple, whose items may be `UNKNOWN`),
    `+ - *` of integers, stored attributes, items of dicts, lists and tuples, and an array's
    `shape`, `ndim`, `size` and `dtype`. So `uniq` and `jnp.unique` give the same function, to be
    compared with `is`; `self.layer` gives the layer; and `log.append` gives a bound method.
    Calls, properties and `__getattr__` are never run.
    """
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return variables.get(name, UNKNOWN)
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            if not any(isinstance(element, ast.Starred) for element in elements):
                return tuple(evaluate(element, variables) for element in elements)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            if type(number := evaluate(operand, variables)) in (int, float):
                return -number
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            numbers = evaluate(left, variables), evaluate(right, variables)
            if all(type(number) is int for number in numbers):
                return _ARITHMETIC[type(op)](*numbers)
        case ast.Attribute(value=owner, attr=name):
            return _attribute(evaluate(owner, variables), name)
        case ast.Subscript(value=owner, slice=key):
            return _item(evaluate(owner, variables), evaluate(key, variables))
    return UNKNOWN


def defined_as(thing: object) -> tuple[str, str]:
    """The top-level package and the name under which an object was defined, whatever its alias.

    `("jax", "unique")` for `jnp.unique`, also inside a `functools.partial`; `("numpy", "numpy")`
    for the module; for an instance, those of its class; `("", "")` for `UNKNOWN`.
    """
    if thing is UNKNOWN:
        return "", ""
    if type(thing) is functools.partial:
        return defined_as(thing.func)
    if issubclass(type(thing), types.ModuleType):
        module = name = _attribute(thing, "__name__")
    elif issubclass(type(thing), type) or _package_of_class(thing) in (
        "builtins",
        *_ARRAY_PACKAGES,
    ):
        module = getattr(thing, "__module__", None)
        module = module or type(getattr(thing, "__self__", thing)).__module__
        name = getattr(thing, "__name__", type(thing).__name__)
    else:
        module, name = type(thing).__module__, _attribute(thing, "__name__")
    package = str(module).partition(".")[0].replace("jaxlib", "jax")
    return package, name if isinstance(name, str) else type(thing).__name__


def _package_of_class(thing: object) -> str:
    return str(type(thing).__module__).partition(".")[0]


def _attribute(owner: Any, name: str) -> Any:
    if owner is UNKNOWN:
        return UNKNOWN
    if name in _ARRAY_FACTS and _package_of_class(owner) in _ARRAY_PACKAGES:
        return getattr(owner, name, UNKNOWN)
    if issubclass(type(owner), tuple) and name in getattr(type(owner), "_fields", ()):
        return getattr(owner, name)
    found = inspect.getattr_static(owner, name, UNKNOWN)
    is_in_class = inspect.getattr_static(type(owner), name, None) is found
    if type(found) is staticmethod:
        return found.__func__
    if type(found) is classmethod:
        return types.MethodType(found.__func__, owner if isinstance(owner, type) else type(owner))
    if is_in_class and type(found) in _BOUND_ON_ACCESS:
        try:
            return found.__get__(owner, type(owner))
        except AttributeError:  # a slot that was never filled
            return UNKNOWN
    is_computed = is_in_class and hasattr(type(found), "__get__") and not callable(found)
    return UNKNOWN if is_computed else found


def _item(container: Any, key: Any) -> Any:
    if issubclass(type(container), dict) and type(key) in (str, int):
        return dict.get(container, key, UNKNOWN)
    is_sequence = type(container) in (tuple, list) or hasattr(type(container), "_fields")
    if is_sequence and issubclass(type(container), tuple | list) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else UNKNOWN
    return UNKNOWN
