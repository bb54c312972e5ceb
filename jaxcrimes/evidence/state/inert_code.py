"""Tells when a program has no means to change outside state and change it back.

This only spares a call from being followed line by line, so in any doubt the answer is no.
"""

from __future__ import annotations

import ast
import contextvars
import types
from collections.abc import Iterable, Mapping
from typing import Any

from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.evidence.state.objects import Contents, Namespace
from jaxcrimes.source import Function

# What can rebind a variable or an attribute with no assignment in sight.
_REFLECTION = frozenset(
    {"setattr", "delattr", "getattr", "globals", "vars", "exec", "eval", "__import__"}
    | {"__setattr__", "__delattr__", "__dict__", "__globals__", "f_globals", "importlib"}
)
# What can change a plain dict, besides an assignment to an item and `|=`.
_DICT_CHANGERS = frozenset(
    {"pop", "popitem", "update", "setdefault", "clear", "setitem", "delitem", "ior"}
    | {"__setitem__", "__delitem__", "__ior__", "__init__", "methodcaller", "attrgetter"}
)
_NOT_INERT = ast.Global | ast.Nonlocal | ast.Try | ast.TryStar | ast.With | ast.alias


def only_computes(tree: ast.AST, names: frozenset[str]) -> bool:
    """Its functions assign only to locals, catch and import nothing, and use each call's result.

    `names` are all those that the file uses.
    """
    functions = (node for node in ast.walk(tree) if isinstance(node, Function))
    nodes = (node for function in functions for node in ast.walk(function))
    return names.isdisjoint(_REFLECTION) and not any(map(_may_have_effect, nodes))


def _may_have_effect(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AugAssign):
        return isinstance(node.op, ast.BitOr)
    return isinstance(node, _NOT_INERT)


def is_out_of_harms_way(
    held: Iterable[tuple[Any, Contents]], variables: Mapping[str, Any], names: frozenset[str]
) -> bool:
    """No method in `names` can change these objects, and their code is all in one module."""
    spares_dicts = names.isdisjoint(_DICT_CHANGERS)
    return all(
        (spares_dicts and type(thing) is dict) or _is_inert(thing, contents, variables)
        for thing, contents in held
    )


def _is_inert(thing: Any, contents: Contents, variables: Mapping[str, Any]) -> bool:
    if isinstance(thing, Namespace):
        return thing.names is not None or thing.variables is variables
    if not is_users(thing):
        has_state = contents.state is not None or isinstance(thing, contextvars.ContextVar)
        return isinstance(thing, tuple | frozenset) or not has_state
    if isinstance(thing, types.FunctionType):
        return thing.__code__.co_filename == variables.get("__file__")
    return isinstance(thing, type | tuple) and thing.__module__ == variables.get("__name__")
