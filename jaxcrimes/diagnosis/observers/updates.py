"""Notices the lines on which an array is updated or sorted."""

from __future__ import annotations

import dis
from collections.abc import Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.source import Span, calling_user_frame, frame_span


@dataclass(frozen=True)
class ArrayUpdate:
    """A scatter or a sort has run."""

    stack: Stack

    @property
    def span(self) -> Span:
        return self.stack[0]


class Updates(Observer):
    def prepare(self) -> None:
        self._seen: set[Span] = set()

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        if name.startswith("scatter"):
            self._note()

    def on_jit_call(self, call: JitCall) -> None:
        name = getattr(call.function, "__name__", "")
        if "scatter" in name or name == "sort":
            self._note()

    def _note(self) -> None:
        if (frame := calling_user_frame()) and (span := frame_span(frame)) not in self._seen:
            self._seen.add(span)
            if not _displays_its_value(frame.f_code):
                self.report(ArrayUpdate((span, *live_stack()[1:])))


def _displays_its_value(code: CodeType) -> bool:
    """The last expression of a notebook's cell does."""
    steps = dis.get_instructions(code)
    return any(step.opname == "PRINT_EXPR" or step.argrepr == "INTRINSIC_PRINT" for step in steps)
