"""Which of the user's expressions have the dtypes that an error complains of."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.expressions import Expression, Path, frames_of
from jaxcrimes.evidence.code.scope import STATIC_FACTS
from jaxcrimes.evidence.code.wrappers import callee_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, own_nodes

_KINDS = (np.bool_, np.integer, np.floating, np.complexfloating)
_FIRST_CARRY = ("init", "init_val")
_BODIES = ("f", "body_fun")


@dataclass(frozen=True)
class Side:
    """One of two things that must have the same dtype. `made` is the code that gives it."""

    name: str
    dtype: str
    made: Expression | None


def kind_of(dtype: str) -> int:
    """0 for bool, 1 for integers, 2 for floats and 3 for complex numbers; -1 for a key."""
    if not hasattr(jnp, dtype):
        return -1
    return next((at for at, kind in enumerate(_KINDS) if jnp.issubdtype(dtype, kind)), -1)


def carry_sides(failure: Failure) -> tuple[Side, Side] | None:
    """The part of the carry that differs, as it starts and as the body returns it."""
    if not (leaf := values.CARRY_LEAF.search(failure.text)) or failure.says(values.SHAPES_DIFFER):
        return None
    root, suffix, before, after = leaf.groups()
    call = UserCall.of(failure)
    if root == "loop_carry":  # `fori_loop` puts its counter before the user's carry.
        suffix = suffix.partition("]")[2]
    given = {each.parameter: each.expression for each in call.arguments} if call else {}
    first = next((given[name] for name in _FIRST_CARRY if name in given), None)
    body = next((given[name] for name in _BODIES if name in given), None)
    path, name = _path(suffix), "The carry"
    if body and (syntax := callee_of(body).syntax) and root == "loop_carry":
        root = syntax[1].args.args[-1].arg if syntax[1].args.args else ""
    if root and root != "loop_carry":
        name = f"The carry `{root}{suffix}`".replace("'", '"')
    returned = _returned(body, (0, *path) if "f" in given else path)
    return Side(name, before, _part_made(first, path)), Side(name, after, returned)


def branch_sides(failure: Failure) -> tuple[Side, Side] | None:
    if not (leaf := values.BRANCH_LEAF.search(failure.text)) or failure.says(values.SHAPES_DIFFER):
        return None
    call, suffix = UserCall.of(failure), leaf[2] or ""
    given = {each.parameter: each.expression for each in call.arguments} if call else {}

    def side(label: str, dtype: str) -> Side:
        function, number = given.get(label), label.removeprefix("branch").strip()
        name = f"branch {number}" if number.isdigit() else f"the {label[:-4]} branch"
        if number.isdigit():
            function = _part_made(given.get("branches"), (int(number),))
        name = f"`{suffix}` of {name}".replace("'", '"') if suffix else name
        return Side(name, dtype, _returned(function, _path(suffix)))

    return side(leaf[1], leaf[3]), side(leaf[4], leaf[5])


def _path(text: str) -> Path:
    parts = re.findall(r"\[(\d+)\]|\['(.*?)'\]|\.(\w+)", text)
    return tuple(int(number) if number else key or field for number, key, field in parts)


def _part_made(whole: Expression | None, path: Path) -> Expression | None:
    return whole.made(path) if whole else None


def _returned(function: Expression | None, path: Path) -> Expression | None:
    if function is None or (syntax := callee_of(function).syntax) is None:
        return None
    file, definition = syntax
    returns = [n.value for n in own_nodes(definition) if isinstance(n, ast.Return) and n.value]
    results = [definition.body] if isinstance(definition, ast.Lambda) else returns
    return function.beside(results[0], file).made(path) if len(results) == 1 else None


def dtype_name(value: object) -> str:
    """The dtype that JAX gives a value, or "" if it is no array or number."""
    if isinstance(value, bool | int | float | complex | np.ndarray | np.generic | jnp.ndarray):
        try:
            return str(jnp.result_type(value))
        except TypeError:  # An array of strings or of objects.
            return ""
    return ""


def operands(failure: Failure, has: Callable[[str], bool]) -> list[Expression]:
    """The values on the failing line whose dtype `has` accepts. In `x[i]` only `i` is looked at."""
    if failure.expression is None:
        return []
    frames = frames_of(failure.error)
    found = (Expression(node, failure.span.file, frames) for node in _named(failure.expression))
    return [each for each in found if (dtype := dtype_name(_array(each))) and has(dtype)]


def _array(expression: Expression) -> object:
    """An array's part has the array's dtype."""
    node = expression.node
    while (value := expression.scope.value_of(node)) is UNKNOWN and isinstance(node, ast.Subscript):
        node = node.value
    return value


def dtype_at(expression: Expression) -> str:
    return dtype_name(_array(expression))


def _named(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Attribute) and node.attr in STATIC_FACTS:
        return
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        yield node
        if isinstance(node, ast.Subscript):
            return
    for child in ast.iter_child_nodes(node):
        yield from _named(child)


def integer_arguments(failure: Failure) -> list[Expression]:
    """The code on the failing line that should give indices, ids, labels or sizes."""
    if not isinstance(node := failure.expression, ast.expr):
        return []
    whole = Expression(node, failure.span.file, frames_of(failure.error))
    match node:
        case ast.Subscript(slice=index) | ast.Call(
            ast.Attribute(ast.Subscript(ast.Attribute(attr="at"), index))
        ):
            found = [whole.beside(index)]
        case _:
            given = call.arguments if (call := UserCall.of(failure)) else ()
            words = "ind|idx|_ids|labels|repeats|shape|args|size"  # In the library's signature.
            chosen = [each for each in given if re.search(words, each.parameter)]
            is_library = call is not None and not call.is_users
            chosen = chosen if chosen and is_library else list(given[-1:])
            found = [each.expression for each in chosen if each.expression]
    return [
        each.beside(part)
        for each in found
        for part in (each.node.elts if isinstance(each.node, ast.Tuple | ast.List) else [each.node])
        if not isinstance(part, ast.Slice)
    ]


def true_division(made: Expression | None) -> Expression | None:
    """A `/` in the code, outside any call."""
    pending: list[ast.AST] = [made.node] if made else []
    while made and pending:
        node = pending.pop(0)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return made.beside(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp) or made.scope.api_name(node) == "where":
            pending += ast.iter_child_nodes(node)
    return None
