"""Function objects: what is inside a partial or a transformation, and what Python passes itself."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import types
from dataclasses import dataclass
from typing import Any

from jaxcrimes.evidence.code.scope import Scope, is_users
from jaxcrimes.source import UNKNOWN, Function, defined_as

GRADIENTS = ("grad", "value_and_grad")
JACOBIANS = ("jacfwd", "jacrev", "jacobian", "hessian")
_TRANSFORMATIONS = (
    *("jit", "pjit", "pmap", "vmap", "shard_map", "make_jaxpr", "checkpoint", "remat"),
    *("custom_vjp", "custom_jvp", "named_call", *GRADIENTS, *JACOBIANS),
)
_LIBRARIES = ("jax", "flax", "equinox")
_MOST_LAYERS = 16


@dataclass(kw_only=True)
class Signature:
    """A function, and which of its parameters a call's arguments go to.

    Attributes:
        function: The object, or UNKNOWN, as for a lambda written in the call.
        syntax: Its file and definition, if it is the user's.
        bound: How many of its first parameters a partial or an earlier binding has filled.
    """

    function: Any = UNKNOWN
    syntax: tuple[str, Function] | None = None
    bound: int = 0

    @functools.cached_property
    def parameters(self) -> list[str]:
        """Those that can be given by position, and last `*args` if there is one."""
        if self.syntax:
            found = self.syntax[1].args
            rest = [f"*{found.vararg.arg}"] if found.vararg else []
            return [each.arg for each in (*found.posonlyargs, *found.args)] + rest
        with contextlib.suppress(TypeError, ValueError):
            listed = inspect.signature(self.function).parameters.values()
            kept = [each for each in listed if each.kind <= each.VAR_POSITIONAL]
            return ["*" * (each.kind is each.VAR_POSITIONAL) + each.name for each in kept]
        return []

    def parameter_at(self, position: int) -> str:
        names, at = self.parameters, position + self.bound
        if names and names[-1].startswith("*") and at >= len(names) - 1:
            return f"{names[-1][1:]}[{at - len(names) + 1}]"
        return names[at] if 0 <= at < len(names) else ""


def wrapper_name(function: object) -> str:
    """`partial`, or a transformation's name: `jit` also for `eqx.filter_jit`. Otherwise ""."""
    library, name = defined_as(function)
    if name in ("partial", "Partial") and library in ("functools", *_LIBRARIES):
        return "partial"
    name = name.removeprefix("filter_")
    return name if library in _LIBRARIES and name in _TRANSFORMATIONS else ""


def innermost_function(value: object) -> tuple[object, int]:
    """The function that is called in the end, and how many of its parameters are already filled."""
    bound = 0
    for _ in range(_MOST_LAYERS):
        if isinstance(value, functools.partial):
            bound, value = bound + len(value.args), value.func
        elif isinstance(value, types.MethodType):
            bound, value = bound + 1, value.__func__
        elif callable(inner := _wrapped(value)):
            value = inner
        elif is_users_object(value):
            bound, value = bound + 1, inspect.getattr_static(type(value), "__call__", UNKNOWN)
        else:
            break
    return value, bound


def is_users_object(value: object) -> bool:
    """Whether it is an instance of a class of the user's that wraps no function."""
    is_instance = is_users(value) and not isinstance(value, types.FunctionType | type)
    return is_instance and _wrapped(value) is None


def _wrapped(value: object) -> object:
    if defined_as(value)[0] == "equinox":  # Its wrappers compute the attribute.
        return getattr(value, "__wrapped__", None)
    return inspect.getattr_static(value, "__wrapped__", None)


def is_method(node: ast.Attribute, scope: Scope) -> bool:
    """Whether Python passes the object too, as it does for a jitted method."""
    owner = scope.value_of(node.value)
    if owner is UNKNOWN or isinstance(owner, type | types.ModuleType):
        return False
    found = method_of(type(owner), node.attr)
    return found is not None and inspect.getattr_static(owner, node.attr, None) is found


def method_of(kind: object, name: str) -> object:
    """The class's function of that name, if it takes the object first. Otherwise None."""
    found = inspect.getattr_static(kind, name, None) if isinstance(kind, type) else None
    takes_object = hasattr(type(found), "__get__") and not isinstance(found, staticmethod)
    return found if callable(found) and takes_object else None
