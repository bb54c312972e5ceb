"""Read the user's expressions without running any of their code."""

from __future__ import annotations

import ast
import inspect
import operator
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from jaxcrimes.shape_tracker._values import is_array
from jaxcrimes.source import Span, enclosing_nodes, syntax_tree

UNKNOWN: Any = object()
Function = ast.FunctionDef | ast.Lambda
_LONGEST_NAME = 60
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


def text_of(node: ast.AST) -> str:
    """An expression on one line, shortened in the middle if it is long."""
    text = ast.unparse(node)
    if len(text) <= _LONGEST_NAME:
        return text
    return f"{text[: _LONGEST_NAME // 2]}...{text[-_LONGEST_NAME // 3 :]}"


def evaluate(node: ast.AST, variables: Mapping[str, Any]) -> Any:
    """The value of a name, literal, stored attribute or container item; else `UNKNOWN`."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return variables.get(name, UNKNOWN)
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            if not any(isinstance(element, ast.Starred) for element in elements):
                return tuple(evaluate(element, variables) for element in elements)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            if type(number := evaluate(operand, variables)) is int:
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


def _attribute(owner: Any, name: str) -> Any:
    if owner is UNKNOWN:
        return UNKNOWN
    if is_array(owner):
        return getattr(owner, name) if name in ("shape", "ndim", "size") else UNKNOWN
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    found = inspect.getattr_static(owner, name, UNKNOWN)
    if isinstance(found, types.MemberDescriptorType):
        return getattr(owner, name, UNKNOWN)
    return UNKNOWN if isinstance(found, property) else found


def _item(container: Any, key: Any) -> Any:
    if isinstance(container, dict) and type(key) in (str, int):
        return dict.get(container, key, UNKNOWN)
    if type(container) in (tuple, list) and type(key) is int and -len(container) <= key:
        return container[key] if key < len(container) else UNKNOWN
    return UNKNOWN


def function_syntax(function: Any) -> tuple[str, Function] | None:
    """The file and definition of a Python function, looking through partials and wrappers."""
    for _ in range(8):
        inner = [inspect.getattr_static(function, name, None) for name in ("__wrapped__", "func")]
        wrapped = inner[0] or (inner[1] and function.func)
        if wrapped is None:
            break
        function = wrapped
    code = getattr(getattr(function, "__func__", function), "__code__", None)
    if code is None or (tree := syntax_tree(code.co_filename)) is None:
        return None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, Function)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
        == code.co_firstlineno
    ]
    return (code.co_filename, found[0]) if len(found) == 1 else None


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function or module, without those of the functions inside it."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, Function | ast.AsyncFunctionDef | ast.ClassDef):
            yield from own_nodes(child)


def returned_expression(function: Function) -> ast.expr | None:
    """What a function returns, if it returns in one place."""
    if isinstance(function, ast.Lambda):
        return function.body
    returns = [node.value for node in own_nodes(function) if isinstance(node, ast.Return)]
    return returns[0] if len(returns) == 1 else None


def element_at(node: ast.expr | None, keys: list[Any]) -> ast.expr | None:
    """The part of a tuple, list or dict display that these keys lead to."""
    for key in keys:
        if isinstance(node, ast.Tuple | ast.List) and type(key) is int and key < len(node.elts):
            node = node.elts[key]
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            node = next((v for k, v in pairs if getattr(k, "value", UNKNOWN) == key), None)
        else:
            return None
    return node


def sole_assignment(name: str, span: Span) -> ast.Assign | None:
    """The statement that gives a variable its value, if its scope has exactly one."""
    scopes: list[Any] = [node for node in enclosing_nodes(span) if isinstance(node, Function)]
    for scope in [*scopes, syntax_tree(span.file)]:
        nodes = list(own_nodes(scope)) if scope is not None else []
        if any(isinstance(node, ast.arg) and node.arg == name for node in nodes):
            return None
        stores = [
            node
            for node in nodes
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        ]
        if stores:
            assignments = (n for n in nodes if isinstance(n, ast.Assign) and stores[0] in n.targets)
            return next(assignments, None) if len(stores) == 1 else None
    return None
