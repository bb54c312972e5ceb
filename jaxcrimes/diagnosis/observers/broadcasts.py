"""Notices n values that become (n, n): a column meets a vector, or each row gets n indices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jax.extend.core import JaxprEqn, Literal

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import hears_operations, starts_trace
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.stacks import Stack, live_instructions, live_stack, own_stack
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.evidence.programs.replay import ProgramRun
from jaxcrimes.source import Origin, is_user_file

# The functions of `jax.numpy`, by their primitives.
_OPERATIONS = {
    "sub": "subtract",
    "eq": "equal",
    "ne": "not_equal",
    "add": "add",
    "mul": "multiply",
    "div": "true_divide",
    "lt": "less",
    "gt": "greater",
}
_FUNCTIONS = frozenset(_OPERATIONS.values())


@dataclass(frozen=True)
class ColumnMeetsVector:
    """`origins` are the lines that gave the column its second axis, the likeliest first."""

    stack: Stack
    operation: str
    size: int
    column_is_left: bool
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class EveryRowGetsEveryIndex:
    """`table[:, indices]`, for a table of shape (`rows`, `columns`) and an index for each row."""

    stack: Stack
    rows: int
    columns: int


class Broadcasts(Observer):
    def prepare(self) -> None:
        self._seen: set[Stack] = set()

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        if name != "gather" or len(shape := args[0].shape) != 2 or shape[0] in (1, shape[1]):
            return
        is_square = (args[1].shape, result.shape) == ((shape[0], 1), (shape[0], shape[0]))
        if is_square and (stack := live_stack()) and stack not in self._seen:
            self._seen.add(stack)
            self.report(EveryRowGetsEveryIndex(stack, *shape))

    def on_jit_call(self, call: JitCall) -> None:
        operation = getattr(call.function, "__name__", "")
        if len(call.args) != 2 or operation not in _FUNCTIONS:
            return
        shapes = [tuple(getattr(operand, "shape", ())) for operand in call.args]
        vector = min(shapes, key=len)
        if len(vector) != 1 or vector[0] < 2 or (*vector, 1) not in shapes:
            return
        if (stack := live_stack()) and stack not in self._seen and _is_the_users_operation():
            self._seen.add(stack)
            is_left = shapes[0] != vector
            origins = self.tracker.origins(call.args[0 if is_left else 1], axis=1)
            self.report(ColumnMeetsVector(stack, operation, vector[0], is_left, origins))

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return not hears_operations()

    def examine(self, run: ProgramRun, deadline: float) -> None:
        """In a jaxpr the vector has been made a row, by the same expression that then uses it."""
        rows: dict[object, JaxprEqn] = {}
        for equation in equations_in(run.jaxpr):
            name, operands = equation.primitive.name, equation.invars
            if name == "broadcast_in_dim" and len(type_of(operands[0]).shape) == 1:
                rows[equation.outvars[0]] = equation
            elif name in _OPERATIONS and not any(isinstance(v, Literal) for v in operands):
                for row, column in (operands, operands[::-1]):
                    size, stack = type_of(row).size, own_stack(equation)
                    fits = size > 1 and (type_of(row).shape, type_of(column).shape) == (
                        (1, size),
                        (size, 1),
                    )
                    if fits and stack and row in rows and own_stack(rows[row]) == stack:
                        is_left = column is operands[0]
                        self.report(ColumnMeetsVector(stack, _OPERATIONS[name], size, is_left))


def _is_the_users_operation() -> bool:
    """Or a loss's, which matches predictions with targets on the user's behalf."""
    for code, _ in live_instructions():
        if is_user_file(code.co_filename):
            return True
        file = code.co_filename.replace("\\", "/")
        is_passing_on = is_jax_file(code.co_filename) or "/jaxcrimes/" in file
        if starts_trace(code) or not (is_passing_on or "/optax/losses/" in file):
            return False
    return False
