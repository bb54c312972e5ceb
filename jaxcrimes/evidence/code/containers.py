"""What a tuple, list, dict or record holds, as far as the code that builds it shows."""

from __future__ import annotations

import ast
import dataclasses
from typing import Any

from jaxcrimes.evidence.code.scope import Scope

# Dict keys, positions and attribute names, from a tree's root to one of its parts.
Path = tuple[object, ...]
# As a key in a path: any item that iterating gives.
EACH = object()
_SAME_ITEMS = ("list", "tuple", "dict", "iter")


def display_value(node: ast.expr, scope: Scope) -> Any:
    """As `Scope.value_of`, and a list, set or dict display too, whose items may be UNKNOWN."""
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts) if _is_plain(parts):
            items = [display_value(part, scope) for part in parts]
            return items if isinstance(node, ast.List) else tuple(items)
        case ast.Set(elts=parts) if all(isinstance(part, ast.Constant) for part in parts):
            return {scope.value_of(part) for part in parts}
        case ast.Dict(keys=keys, values=parts):
            names = [scope.value_of(key) for key in keys]
            if all(type(name) in (str, int) for name in names):
                return {n: display_value(part, scope) for n, part in zip(names, parts, strict=True)}
        case ast.Subscript(ast.Dict() | ast.List() | ast.Tuple() as whole, ast.Constant(key)):
            for item in _items(whole, key, scope):
                return display_value(item, scope)
    return scope.value_of(node)


def parts_at(node: ast.expr, path: Path, scope: Scope) -> list[tuple[ast.expr, Path]]:
    """The code inside `node` that may give the part at `path`, each with the path within it."""
    match node, path:
        case ast.Call(ast.Attribute(owner, "get" | "pop"), [key, *_]), _:
            is_key = type(name := scope.value_of(key)) in (str, int)
            return [(owner, (name, *path))] if is_key else []
        case ast.Call(args=[items]), _ if scope.api_name(node) == "next":
            return [(items, (EACH, *path))]
        case ast.Call(args=[items], keywords=[]), (_, *_) if scope.api_name(node) in _SAME_ITEMS:
            return [(items, path)]
        case ast.Call(args=given), (each, int(at), *rest) if each is EACH:
            first = {"zip": 0, "enumerate": 1}.get(scope.api_name(node), at + 1)
            return [(items, (EACH, *rest)) for i, items in enumerate(given, first) if i == at]
        case _, (head, *rest):
            return [(item, tuple(rest)) for item in _items(node, head, scope)]
    return []


def _items(node: ast.expr, key: object, scope: Scope) -> list[ast.expr]:
    match node:
        case ast.Dict(keys=keys, values=parts):
            pairs = zip(map(scope.value_of, keys), parts, strict=True)
            return [part for name, part in pairs if type(name) is type(key) and name == key][-1:]
        case ast.Tuple(elts=parts) | ast.List(elts=parts) if _is_plain(parts):
            if isinstance(key, int) and -len(parts) <= key < len(parts):
                return [parts[key]]
            return parts if key is EACH else []
        case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.DictComp(value=part):
            return [part]
        case ast.Call(function, parts, keywords) if isinstance(
            kind := scope.value_of(function), type
        ):
            is_record = dataclasses.is_dataclass(kind)
            fields = list(getattr(kind, "__dataclass_fields__" if is_record else "_fields", ()))
            given = dict(zip(fields, parts, strict=False)) | {k.arg: k.value for k in keywords}
            name = fields[key] if isinstance(key, int) and 0 <= key < len(fields) else key
            return [given[name]] if name in given else []
    return []


def _is_plain(parts: list[ast.expr]) -> bool:
    return not any(isinstance(part, ast.Starred) for part in parts)


def position_in(target: ast.expr, name: ast.AST) -> Path | None:
    """Where an unpacking such as `a, (b, c) = ...` takes one name from. None after a `*`."""
    for at, part in enumerate(getattr(target, "elts", ())):
        if isinstance(part, ast.Starred):
            break
        if (rest := position_in(part, name)) is not None:
            return (at, *rest)
    return () if target is name else None
