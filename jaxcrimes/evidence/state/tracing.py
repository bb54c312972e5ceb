"""Compares state after each instruction that could change it, to blame the right one."""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from jaxcrimes.evidence.state.changes import StateChange, StateSnapshot
from jaxcrimes.evidence.state.settings import SettingsWatch
from jaxcrimes.source import Span, frame_span

_CAN_CHANGE_STATE = frozenset(
    code
    for name, code in dis.opmap.items()
    if name.startswith(("CALL", "PRECALL", "STORE_", "DELETE_", "BINARY_OP", "BINARY_SUBSCR"))
    and "FAST" not in name
)
# A long Python loop is compared at its end only, once it has used this many steps.
_MOST_COMPARISONS = 400


def start_tracing(trace: Callable[..., Any]) -> Any:
    """`sys.settrace`, returning the function that it replaces."""
    previous = sys.gettrace()
    # Python 3.12 reports no instructions unless some frame has asked for them beforehand.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(trace)
    return previous


def follow_instructions(frame: FrameType, step: Callable[..., Any]) -> Callable[..., Any]:
    frame.f_trace = step
    frame.f_trace_opcodes = True
    return step


class StateFollower:
    def __init__(
        self, snapshot: StateSnapshot, excuse_caches: bool, settings: SettingsWatch | None = None
    ) -> None:
        self.snapshot, self._excuse_caches, self._settings = snapshot, excuse_caches, settings
        self._pending: dict[FrameType, Span] = {}
        self._comparisons = 0
        self.latest: Span | None = None
        self.changes: list[StateChange] = []

    def step(self, frame: FrameType, event: str) -> Span | None:
        """Takes each trace event. Returns the span of a call or a store that is about to run."""
        if self._settings:
            self._settings.excuse_imports()
        span = self._pending.pop(frame, None)
        if span and self._comparisons < _MOST_COMPARISONS:
            self._comparisons += 1
            self._compare(span)
        if event != "opcode" or frame.f_code.co_code[frame.f_lasti] not in _CAN_CHANGE_STATE:
            return None
        self._pending[frame] = self.latest = frame_span(frame)
        return self.latest

    def finish(self) -> bool:
        """False if it lost track, so that the last change may be blamed on the wrong line."""
        self._pending.clear()
        if self.latest:
            self._compare(self.latest)
        return self._comparisons < _MOST_COMPARISONS

    def _compare(self, span: Span) -> None:
        if self._settings:
            self._settings.compare(span)
        if change := self.snapshot.change_made_by(span, self._excuse_caches):
            self.changes.append(change)
