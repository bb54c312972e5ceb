"""Follows one call through the user's code, step by step, for crimes that leave no exception."""

from __future__ import annotations

import ast
import dataclasses
import dis
import os
import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from jaxcrimes.diagnosis._state import Namespace
from jaxcrimes.diagnosis._state_changes import RETURN_IT, StateSnapshot
from jaxcrimes.diagnosis.loud import explain_exception
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, frame_span, is_user_file, syntax_tree

_CAN_CHANGE_STATE = frozenset(
    code
    for name, code in dis.opmap.items()
    if name.startswith(("CALL", "PRECALL", "STORE_", "DELETE_", "BINARY_OP", "BINARY_SUBSCR"))
    and "FAST" not in name
)
# A long Python loop is compared at its end only, once it has used this many steps.
_MOST_COMPARISONS = 400


class CallWatch:
    """Calls a function, and keeps the first side effect and the first crime that it caught.

    State is compared after each instruction that could change it, so a change that is undone
    again is seen too.
    """

    def __init__(self, variables: dict[str, Any], source_file: str) -> None:
        tree = syntax_tree(source_file) or ast.Module([], [])
        self._names = frozenset(
            getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", "")
            for node in ast.walk(tree)
        )
        self._variables = variables
        self._snapshot: StateSnapshot | None = None
        self._pending: dict[FrameType, Span] = {}
        self._last: Span | None = None
        self._comparisons = 0
        self._is_traced = False
        self._raised: list[BaseException] = []
        self.side_effect: Finding | None = None
        self.swallowed: Finding | None = None
        self.returned_at: Span | None = None
        sys.addaudithook(self._audit)

    def call(self, function: Callable[..., Any], arguments: Mapping[str, Any], traced: bool) -> Any:
        """Call it with the arguments' values. Only a traced call may fill a cache."""
        imported = {name: sys.modules[name] for name in self._names if name in sys.modules}
        roots = {"": Namespace(self._variables), **arguments, **imported}
        self._snapshot = StateSnapshot(roots, self._names)
        self._is_traced, self._comparisons, self._raised, self._last = traced, 0, [], None
        previous = sys.gettrace()
        # Python 3.12 reports no instructions unless some frame has asked for them beforehand.
        sys._getframe().f_trace_opcodes = True
        sys.settrace(self._enter)
        try:
            result = function(*arguments.values())
        finally:
            sys.settrace(previous)
            if self._last:
                self._compare(self._last)
            self._snapshot = None
            self._pending.clear()
        self._note_swallowed()
        return result

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not is_user_file(frame.f_code.co_filename) or frame.f_code.co_name == "<module>":
            return None
        frame.f_trace = self._step
        frame.f_trace_opcodes = True
        return self._step

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        span = self._pending.pop(frame, None)
        if span and self._comparisons < _MOST_COMPARISONS:
            self._comparisons += 1
            self._compare(span)
        if event == "opcode" and frame.f_code.co_code[frame.f_lasti] in _CAN_CHANGE_STATE:
            self._pending[frame] = self._last = frame_span(frame)
        elif event == "exception" and self._is_traced and len(self._raised) < 100:
            self._raised.append(argument[1].with_traceback(argument[2]))
        elif event == "return" and self._is_traced:
            self.returned_at = Span(frame.f_code.co_filename, frame.f_lineno, frame.f_lineno)
        return self._step

    def _compare(self, span: Span) -> None:
        if self._snapshot and not self.side_effect:
            self.side_effect = self._snapshot.change_made_by(span, self._is_traced)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or self._snapshot is None or self.side_effect or not self._pending:
            return
        writes = details[2] & (os.O_WRONLY | os.O_RDWR)
        if writes and details[0] != os.devnull and not isinstance(details[0], int) and self._last:
            message = (
                "This writes to a file. Under `jax.jit` the line runs once, while JAX traces, "
                "and never on later calls."
            )
            self.side_effect = Finding.at(self._last, "side-effects", message, RETURN_IT)

    def _note_swallowed(self) -> None:
        for error in self._raised:
            finding = None if self.swallowed else explain_exception(error, may_be_static=False)
            if finding and finding.crime != "shape-mismatch":
                caught = (
                    " Catching the error does not undo the crime: the line can never be traced."
                )
                self.swallowed = dataclasses.replace(finding, message=finding.message + caught)
