"""The values that a function of the user's takes from outside itself, and where it reads them."""

from __future__ import annotations

import ast
import collections
import contextlib
import functools
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax

from jaxcrimes.evidence.code.functions import Signature
from jaxcrimes.evidence.code.scope import STATIC_FACTS, Scope
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.source import UNKNOWN, Span, bound_names, enclosing_nodes, text_of

_MOST_FUNCTIONS = 32


@dataclass(frozen=True)
class OuterValue:
    """What a name, an attribute or an item stands for. `text` is its code."""

    span: Span
    text: str
    value: Any

    def leaves(self) -> list[tuple[Any, Any]]:
        try:
            return jax.tree.leaves_with_path(self.value)
        except Exception:  # A dict whose keys cannot be sorted, or a faulty flatten function.
            return []


def outer_values(
    function: Signature, around: Scope, given: Mapping[str, Any] | None = None
) -> Iterator[OuterValue]:
    """Its globals, its closure and the parameters `given`; then those of the functions it names.

    Of `state.params["w"]` it gives `state.params["w"]`, `state.params` and `state`, in that order.
    A function of which only the syntax is known finds its outer names in `around`.
    """
    waiting = collections.deque([(function, dict(given or {}))])
    seen: set[object] = set()
    while waiting and len(seen) < _MOST_FUNCTIONS:
        function, known = waiting.popleft()
        if function.syntax is None or function.syntax in seen:
            continue
        seen.add(function.syntax)
        for each in _read_by(function, around, known):
            yield each
            if isinstance(each.value, types.FunctionType | types.MethodType | jax.stages.Wrapped):
                inner = Callee.of_function(each.value)
                waiting.append((inner, bound_arguments(each.value, inner)))


def holder_of(
    arrays: Sequence[object], arguments: Iterable[object], values: Iterable[OuterValue]
) -> OuterValue | None:
    """The value that holds the most of these very arrays, and the least besides.

    Of equals, it is one of the same class as one of the `arguments`.
    """
    kinds = set(map(type, arguments))
    wanted = {id(each) for each in arrays if hasattr(each, "shape")}

    def fit(value: OuterValue) -> tuple[int, int, bool]:
        leaves = [id(leaf) for _, leaf in value.leaves()]
        return len(wanted.intersection(leaves)), -len(leaves), type(value.value) in kinds

    best = max(values, key=fit, default=None)
    return best if best and fit(best)[0] else None


def bound_arguments(value: object, function: Signature) -> dict[str, Any]:
    """What a partial or a method's object gives to the parameters of the function inside it."""
    if isinstance(value, functools.partial):
        return dict(zip(function.parameters, value.args, strict=False)) | value.keywords
    owner = [value.__self__] if isinstance(value, types.MethodType) else []
    return dict(zip(function.parameters, owner, strict=False))


def _read_by(function: Signature, around: Scope, known: dict[str, Any]) -> Iterator[OuterValue]:
    assert function.syntax
    (file, definition), made = function.syntax, function.function
    body = definition.body if isinstance(definition.body, list) else [definition.body]
    names = [node for each in body for node in ast.walk(each) if isinstance(node, ast.Name)]
    if isinstance(made, types.FunctionType):
        around = Scope(made.__globals__)
        for free, cell in zip(made.__code__.co_freevars, made.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is still empty.
                known[free] = cell.cell_contents
    own = bound_names(definition, nested=True)
    scope = Scope({n.id: around.value_of(n) for n in names if n.id not in own} | known)
    for name in sorted(names, key=lambda node: (node.lineno, node.col_offset)):
        chain: list[ast.expr] = [name]
        for node in enclosing_nodes(Span.of_node(file, name)):
            if isinstance(node, ast.Attribute | ast.Subscript) and node.value is chain[0]:
                chain.insert(0, node)
        if not any(getattr(node, "attr", "") in STATIC_FACTS for node in chain):
            for node in chain:
                if (value := scope.value_of(node)) is not UNKNOWN:
                    yield OuterValue(
                        Span.of_node(file, node), text_of(node).replace("'", '"'), value
                    )
