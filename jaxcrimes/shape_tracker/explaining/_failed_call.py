"""The arrays that went into a failed operation, each with what the tracker recorded of it."""

from __future__ import annotations

import ast
import dis
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import TracebackType
from typing import Any

import jax

from jaxcrimes._jax_compat.refused_calls import RefusedCall, refused_call
from jaxcrimes.evidence.code.arguments import Argument
from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.errors.failed_frame import FailedFrame
from jaxcrimes.evidence.errors.operands import direct_operands
from jaxcrimes.shape_tracker.recording import Recorder, Shape, Value, called_name, is_array
from jaxcrimes.source import UNKNOWN, Origin, Span, defined_as

_MOST_OPERANDS, _MOST_LEAVES = 16, 2000


@dataclass(eq=False)
class Input:
    """An array that went into the failed operation. `array` is None if only its shape is known."""

    name: str
    shape: Shape
    dtype: Any = None
    array: Any = None
    value: Value | None = None
    # How a message refers to it, when its name in backticks is not enough.
    description: str | None = None
    # The line that the syntax shows it to come from, for a value that no operation made.
    written_at: list[Origin] = field(default_factory=list)
    # The expression that gave it, or that gave the containers in which `keys` lead to it.
    node: ast.expr | None = None
    keys: Path = ()

    def __str__(self) -> str:
        return self.description or f"`{self.name}`"


class FailedCall(FailedFrame):
    """All that a shape rule is given.

    `function` is the JAX or NumPy function, method or operator that failed, under whatever alias.
    `leaves` are the arrays in its operands, and `arguments` those of them that a report shows.
    """

    def __init__(
        self,
        error: BaseException,
        entries: Sequence[TracebackType],
        at: int,
        recorder: Recorder | None,
    ) -> None:
        super().__init__(error, entries, at)
        self.recorder = recorder
        self.function = called_name(self.node, self._function_name)
        # In a library's frame, this gives the user's operand that one stands for.
        self.for_user: Callable[[Input], Input] = lambda given: given
        self.leaves = [each for given in direct_operands(self) for each in self.arrays_in(given)]
        self.arguments = self.leaves[:_MOST_OPERANDS]

    @cached_property
    def refused(self) -> RefusedCall:
        return refused_call(self.inner_frames)

    @property
    def node_span(self) -> Span | None:
        return Span.of_node(self.span.file, self.node) if isinstance(self.node, ast.expr) else None

    def _function_name(self, callee: ast.expr) -> str | None:
        if isinstance(callee, ast.Attribute):
            owner = self.scope.value_of(callee.value)
            if owner is UNKNOWN or is_array(owner) or defined_as(owner)[0] in ("jax", "numpy"):
                return callee.attr
        package, name = defined_as(self.scope.value_of(callee))
        return name if package in ("jax", "numpy") else None

    def given(self, keyword: str, position: int | None = None) -> ast.expr | None:
        """The expression for one argument of the call."""
        if self.call is None:
            return None
        found = [item.value for item in self.call.keywords if item.arg == keyword]
        return next(iter(found + (self.call.args[position:] if position is not None else [])), None)

    def option(self, keyword: str, position: int | None = None, default: Any = None) -> Any:
        """The value of one argument of the call, `default` if it is absent, or `UNKNOWN`."""
        node = self.given(keyword, position)
        return default if node is None else self.scope.value_of(node)

    def input(self, name: str, array: Any, description: str | None = None) -> Input:
        value = self.recorder.values.find(array, self.frame) if self.recorder else None
        return Input(name, tuple(array.shape), array.dtype, array, value, description)

    def arrays_in(self, given: Argument) -> list[Input]:
        """The arrays in an operand. Of one that is gone, the record may still have the shape."""
        if (code := given.expression) is None:
            leaves = filter(is_array, (leaf.value for leaf in given.leaves))
            return [self.input("", array, f"operand {given.position}") for array in leaves]
        node, value = code.node, given.value
        if isinstance(node, ast.Tuple | ast.List):
            return [each for item in given.items for each in self.arrays_in(item)]
        if hasattr(type(value), "__jax_array__") and not is_array(value):  # Such as `nnx.Param`.
            value = next(iter(jax.tree.leaves(value)), None)
        if is_array(value):
            return [replace(self.input(code.text, value), node=node)]
        if value is not UNKNOWN:
            # A method of a container is no operation on the arrays in it.
            found = [] if given.is_receiver else Argument.of(code, value).leaves[:_MOST_LEAVES]
            return [
                replace(self.input(leaf.name, leaf.value), node=node, keys=leaf.path)
                for leaf in found
                if is_array(leaf.value)
            ]
        if (made := self.recorded(node)) is not None:
            return [Input(code.text, made.shape, made.aval.dtype, made(), made, node=node)]
        if isinstance(node, ast.Attribute) and node.attr == "T":
            owners = self.arrays_in(Argument.of(code.beside(node.value)))[:1]
            return [Input(code.text, each.shape[::-1], each.dtype, node=node) for each in owners]
        return []

    def recorded(self, node: ast.expr, in_any_function: bool = False) -> Value | None:
        """The result of the latest step that this very expression ran."""
        if self.recorder is None:
            return None
        last_line = node.end_lineno or node.lineno
        for step in reversed(self.recorder.recent[-64:]):
            is_in_reach = in_any_function or step.code is self.frame.f_code
            is_near = is_in_reach and step.span.end_line == last_line
            # Looping over an expression's result has the span of the expression too.
            is_loop = dis.opname[step.code.co_code[step.offset]].endswith("_ITER")
            if is_near and not is_loop and step.node is node:
                return step.outputs[0] if len(step.outputs) == 1 else None
        return None
