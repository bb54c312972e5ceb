"""What gives a name its value, as far as the syntax tells."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jaxcrimes.source._places import Span
from jaxcrimes.source._syntax import Function, enclosing_scopes, own_nodes


@dataclass(frozen=True)
class Binding:
    """One place that binds a name, or stores into an attribute or an item.

    Attributes:
        target: A `Name`, `Attribute` or `Subscript` that is stored to, a parameter, an import's
            alias, an `except` clause, a capture pattern, or a `def` or `class` itself.
        name: The variable; for a store into an object the target's code, such as `self.key`.
        statement: The innermost statement around the target; for a parameter, its function.
        value: The expression that the target gets, where an assignment shows one: for `b` in
            `a, b = 1, f(x)` it is `f(x)`. None for `a, b = f(x)`, `a += 1`, a loop and the like.
    """

    target: ast.AST
    name: str
    statement: ast.AST
    value: ast.expr | None = None

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.target, ast.arg)

    @property
    def is_variable(self) -> bool:
        """False for a store into an attribute or an item."""
        return not isinstance(self.target, ast.Attribute | ast.Subscript)


def bindings_in(node: ast.AST, nested: bool = False) -> list[Binding]:
    """Everything that a module, function, statement or expression binds, in source order.

    A function's own parameters count, and its own name does not. The functions, classes and
    comprehensions inside `node` have variables of their own, which count only with `nested`.
    """
    return list(_bindings(node, nested))


# Following a value asks about the same few scopes hundreds of times.
@functools.lru_cache(maxsize=64)
def _bindings(node: ast.AST, nested: bool) -> tuple[Binding, ...]:
    children = ast.iter_child_nodes(node)
    return tuple(found for child in children for found in _walk(child, node, nested))


def bound_names(node: ast.AST, nested: bool = False) -> set[str]:
    """The variables among `bindings_in(node, nested)`."""
    return {binding.name for binding in bindings_in(node, nested) if binding.is_variable}


@functools.lru_cache(maxsize=64)
def outer_names(function: ast.AST) -> frozenset[str]:
    """The names that a function declares `global` or `nonlocal`."""
    declarations = (n for n in own_nodes(function) if isinstance(n, ast.Global | ast.Nonlocal))
    return frozenset(name for declaration in declarations for name in declaration.names)


def bindings_of(name: str, span: Span) -> list[Binding]:
    """What binds `name` as it is read at `span`: all its bindings in the nearest scope with any.

    `name` may be an attribute or item as written, such as `self.key`. A function that declares
    the name `global` or `nonlocal` adds its bindings to those of the scope that owns it.
    """
    found: list[Binding] = []
    for scope in enclosing_scopes(span):
        own = [binding for binding in bindings_in(scope) if binding.name == name]
        found = own + found
        if own and (isinstance(scope, ast.Module) or name not in outer_names(scope)):
            break
    return found


def latest_binding(bindings: list[Binding], place: Span) -> Binding | None:
    """The last of them that is done before `place`; failing that, the first after it."""
    start = place.line, place.column or 0

    def extent(binding: Binding) -> tuple[tuple[int, int], tuple[int, int]]:
        is_assignment = isinstance(binding.statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        node: Any = binding.statement if is_assignment else binding.target
        return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)

    before = [each for each in bindings if extent(each)[1] <= start]
    after = (each for each in bindings if extent(each)[0] > start or each.target is each.statement)
    return before[-1] if before else next(after, None)


def attribute_stores(node: ast.AST, name: object) -> list[ast.expr]:
    """The values that the code assigns to an attribute of this name, on any object."""
    stores = (b for b in bindings_in(node, nested=True) if getattr(b.target, "attr", "") == name)
    return [store.value for store in stores if store.value]


def _walk(node: ast.AST, statement: ast.AST, nested: bool) -> Iterator[Binding]:
    if isinstance(node, ast.stmt):
        statement = node
    match node:
        case (
            ast.Name(ctx=ast.Store())
            | ast.Attribute(ctx=ast.Store())
            | ast.Subscript(ctx=ast.Store())
        ):
            yield Binding(node, ast.unparse(node), statement, _assigned(node, statement))
        case ast.NamedExpr(target=target, value=value):
            yield from _walk(value, statement, nested)
            yield Binding(target, target.id, statement, value)
            return
        case ast.AnnAssign(value=None):
            return
        case ast.comprehension(iter=source, ifs=conditions) if not nested:
            for part in (source, *conditions):
                yield from _walk(part, statement, nested)
            return
        case ast.alias(name=module, asname=alias):
            yield Binding(node, alias or module.partition(".")[0], statement)
        case ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
            yield Binding(node, name, statement)
        case _ if isinstance(defined := getattr(node, "name", None), str):
            yield Binding(node, defined, statement)
    if nested or not isinstance(node, Function | ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, statement, nested)


def _assigned(target: ast.expr, statement: ast.AST) -> ast.expr | None:
    if isinstance(statement, ast.AnnAssign) and statement.target is target:
        return statement.value
    if not isinstance(statement, ast.Assign):
        return None
    pairs = [(left, statement.value) for left in statement.targets]
    for left, right in pairs:
        if left is target:
            return right
        if isinstance(left, ast.Tuple | ast.List) and isinstance(right, ast.Tuple | ast.List):
            is_starred = any(isinstance(part, ast.Starred) for part in left.elts + right.elts)
            pairs += [] if is_starred else zip(left.elts, right.elts, strict=False)
    return None
