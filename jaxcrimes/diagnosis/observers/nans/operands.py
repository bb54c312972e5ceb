"""Says which numbers the user's variables had where an operation went wrong, and what made them."""

from __future__ import annotations

import ast
import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import holds_numbers, type_of
from jaxcrimes.evidence.programs.interpreter import Operation
from jaxcrimes.evidence.programs.replay import Value
from jaxcrimes.source import Span

_PASS_ON = frozenset({"convert_element_type", "broadcast_in_dim", "copy", "stage", "pvary"})
_NOT_ELEMENTWISE = frozenset({"dot_general", "cholesky", "triangular_solve", "lu"})
_DEEPEST = 4
Element = tuple[int, ...]


@dataclass(frozen=True)
class Operand:
    """`code` had `number`. The primitive `made_by`, at `made_at`, made that from `made_from`."""

    code: str
    number: float
    made_at: Span | None = None
    made_by: str = ""
    made_from: tuple[float, ...] = ()


def numbers_at(name: str, arrays: Sequence[Any], shape: Element, at: Element) -> tuple[float, ...]:
    """Each operand at one element of the result. Empty unless it works element by element."""
    if name in _NOT_ELEMENTWISE or not all(_stretches(each, shape) for each in arrays):
        return ()
    return tuple(float(np.real(np.broadcast_to(each, shape)[at])) for each in arrays)


def _stretches(operand: Any, shape: Element) -> bool:
    own = np.shape(operand)
    fits = len(own) == len(shape) and all(a in (1, b) for a, b in zip(own, shape, strict=True))
    return holds_numbers(operand) and (not own or fits)


class Makers:
    """The operations of a replay, by what they made. Of a loop it has the latest pass."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[Operation[Value], Any]] = {}
        self._by_array: dict[int, Operation[Value]] = {}
        self._visits: collections.Counter[int] = collections.Counter()

    def add(self, operation: Operation[Value], outputs: Sequence[Any]) -> None:
        key = id(operation.equation)
        if earlier := self._latest.get(key):
            self._by_array.pop(id(earlier[1]), None)
        if len(outputs) == 1:
            self._latest[key], self._by_array[id(outputs[0])] = (operation, outputs[0]), operation
            self._visits[key] += 1

    def forward_of(self, backward: Operation[Value], shape: Element) -> Operation[Value] | None:
        """What a step of the way back is the derivative of, if that ran just once."""
        for key, (operation, _) in self._latest.items():
            site, made = operation.site, type_of(operation.equation.outvars[0])
            is_fitting = made.shape == shape and operation.name not in _PASS_ON
            if is_fitting and not site.backward and site.stack == backward.site.stack:
                return operation if self._visits[key] == 1 else None
        return None

    def operands(
        self, operation: Operation[Value], shape: Element, at: Element, depth: int = 0
    ) -> Iterator[Operand]:
        """The variables of the operation's expression, at one element of its result."""
        span = operation.site.stack[0]
        parts = _parts(next(iter(statement_path(span)), None))
        numbers = numbers_at(operation.name, [v.array for v in operation.inputs], shape, at)
        if len(parts) != len(numbers) or depth > _DEEPEST:
            return
        for part, value, number in zip(parts, operation.inputs, numbers, strict=True):
            maker = self._maker(value)
            made_at = maker.site.stack[0] if maker and maker.site.stack else None
            if made_at == span:
                return  # It is in the middle of a library's function.
            if maker and made_at and _parts(part) and statement_path(made_at)[:1] == [part]:
                yield from self.operands(maker, shape, at, depth + 1)
            elif isinstance(part, ast.Name | ast.Attribute | ast.Subscript):
                given = [each.array for each in maker.inputs] if maker else []
                name = maker.name if maker else ""
                yield Operand(
                    quote(part), number, made_at, name, numbers_at(name, given, shape, at)
                )

    def _maker(self, value: Value) -> Operation[Value] | None:
        maker = self._by_array.get(id(value.array))
        for _ in range(_DEEPEST):
            if maker and maker.name in _PASS_ON:
                maker = self._by_array.get(id(maker.inputs[0].array))
        return maker


def _parts(node: ast.AST | None) -> list[ast.expr]:
    """Its operands, where they are sure to be a primitive's in the same order."""
    match node:
        case ast.BinOp(left, ast.Pow(), ast.Constant(int())):
            return [left]
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(_, only) | ast.Call(_, [only], []):
            return [only]
    return []
