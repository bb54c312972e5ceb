"""Holds one call to the grader's standard: no side effect at all, and no crime hushed up."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import dis
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.diagnosis._judging import Judge
from jaxcrimes.diagnosis.observe.failure import Failure
from jaxcrimes.diagnosis.observe.state import Namespace
from jaxcrimes.diagnosis.observe.state_changes import FileWrite, StateChange, StateSnapshot
from jaxcrimes.diagnosis.observe.state_follower import (
    StateFollower,
    follow_instructions,
    start_tracing,
)
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, frame_span, is_user_file, syntax_tree

_MOST_CAUGHT = 100
_BRANCHES = frozenset(code for name, code in dis.opmap.items() if "_IF_" in name)


class CallWatch:
    """Calls a function, and keeps the first side effect and the first crime that it caught.

    Following a call instruction by instruction slows all of JAX, so of most calls only the state
    before and after is compared. After a call that changes state or raises, all are followed.

    It adds an audit hook, which cannot be removed, so it is for throw-away processes.
    """

    def __init__(self, variables: dict[str, Any], definition: Span) -> None:
        tree = syntax_tree(definition.file) or ast.Module([], [])
        self._names = frozenset(
            getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", "")
            for node in ast.walk(tree)
        )
        self._variables, self._definition = variables, definition
        self._judge = Judge(honour_ignores=False)
        self._changes: list[FileWrite | StateChange] = []
        self._follower: StateFollower | None = None
        self._is_traced = self._is_calling = self._follows_all = self._has_branched = False
        self._follows_next = True
        self._unplaced: StateChange | None = None
        self._raised: list[BaseException] = []
        self.side_effect: Finding | None = None
        self.swallowed: Finding | None = None
        self.returned_at: Span | None = None
        sys.addaudithook(self._audit)

    def follow_next_call(self) -> None:
        """That also finds a change that the call undoes. The first call is always followed.

        Code that met no branch in that call would only take the same steps again.
        """
        self._follows_next |= self._has_branched

    def call(self, function: Callable[..., Any], arguments: Mapping[str, Any], traced: bool) -> Any:
        """Call it with the arguments' values. Only a traced call may fill a cache."""
        imported = {name: sys.modules[name] for name in self._names if name in sys.modules}
        roots = {"": Namespace(self._variables), **arguments, **imported}
        snapshot = StateSnapshot(roots, self._names)
        watching = self._following if self._follows_all or self._follows_next else self._comparing
        self._is_traced, self._raised, self._follows_next = traced, [], False
        with watching(snapshot):
            self._is_calling = True
            try:
                result = function(*arguments.values())
            finally:
                self._is_calling = False
        self._note_swallowed()
        return result

    def place_change(self, repeat: Callable[[], object]) -> None:
        """If a call that was not followed changed something, `repeat` it to find the line."""
        if (change := self._unplaced) is None:
            return
        self._unplaced, is_traced = None, self._is_traced
        repeat()
        # What a trace changes once, and never again, is a cache.
        self._note_side_effect([change] if change.stores_tracer or not is_traced else [])

    @contextlib.contextmanager
    def _following(self, snapshot: StateSnapshot) -> Iterator[None]:
        follower = self._follower = StateFollower(snapshot, self._is_traced)
        previous = start_tracing(self._enter)
        try:
            yield
        finally:
            sys.settrace(previous)
            self._follower = None
            follower.finish()
            self._follows_all |= bool(self._raised) or not snapshot.is_as_it_began()
            self._note_side_effect(follower.changes)

    @contextlib.contextmanager
    def _comparing(self, snapshot: StateSnapshot) -> Iterator[None]:
        try:
            yield
        finally:
            self._unplaced = snapshot.change_made_by(self._definition, excuse_caches=False)
            self._follows_all |= self._unplaced is not None
            self._note_side_effect([])

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not is_user_file(frame.f_code.co_filename) or frame.f_code.co_name == "<module>":
            return None
        return follow_instructions(frame, self._step)

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._follower:
            self._follower.step(frame, event)
        if event == "opcode":
            self._has_branched |= frame.f_code.co_code[frame.f_lasti] in _BRANCHES
        elif event == "exception" and self._is_traced and len(self._raised) < _MOST_CAUGHT:
            self._raised.append(argument[1].with_traceback(argument[2]))
        elif event == "return" and self._is_traced:
            self.returned_at = Span(frame.f_code.co_filename, frame.f_lineno, frame.f_lineno)
        return self._step

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not self._is_calling:
            return
        path, _, flags = details
        is_write = flags & (os.O_WRONLY | os.O_RDWR) and path != os.devnull
        if is_write and not isinstance(path, int) and (frame := _user_behind(sys._getframe(1))):
            self._changes.append(FileWrite(frame_span(frame)))

    def _note_side_effect(self, changes: list[StateChange]) -> None:
        self._changes += changes
        if self._changes and not self.side_effect:
            self.side_effect = self._judge.finding_for(self._changes[0])
            if self.side_effect is None:
                # Here every change is a crime, and the answer must not pass for want of a rule.
                raise RuntimeError(f"No rule could judge a change: {self._judge.failed_rules()}")

    def _note_swallowed(self) -> None:
        for error in self._raised:
            failure = None if self.swallowed else Failure.of(error, may_be_static=False)
            if failure and (finding := self._judge.finding_for(failure, type(error).__name__)):
                caught = "Catching the error does not undo the crime: the line cannot be traced."
                self.swallowed = dataclasses.replace(finding, message=f"{finding.message} {caught}")


def _user_behind(frame: FrameType | None) -> FrameType | None:
    """JAX, and modules that are being imported, keep caches on disk for their own sake."""
    while frame is not None and not is_user_file(frame.f_code.co_filename):
        if is_jax_file(frame.f_code.co_filename) or frame.f_code.co_name == "<module>":
            return None
        frame = frame.f_back
    return frame
