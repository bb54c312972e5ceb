"""Holds one call to the grader's standard: no side effect at all, and no crime hushed up."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.diagnosis._judging import Judge
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.state.changes import FileWrite, StateChange, StateSnapshot
from jaxcrimes.evidence.state.inert_code import is_out_of_harms_way, only_computes
from jaxcrimes.evidence.state.objects import Namespace
from jaxcrimes.evidence.state.settings import SettingsWatch
from jaxcrimes.evidence.state.tracing import (
    StateFollower,
    follow_instructions,
    start_tracing,
)
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, frame_span, is_user_file, syntax_tree

_MOST_CAUGHT = 100


class CallWatch:
    """Calls a function, and keeps the first side effect and the first crime that it caught.

    Following a call instruction by instruction slows all of JAX. So where the code has no means to
    undo a change, only the first call is followed, and the others are compared before and after.

    It adds an audit hook, which cannot be removed, so it is for throw-away processes.
    """

    def __init__(self, variables: dict[str, Any], definition: Span) -> None:
        tree = syntax_tree(definition.file)
        self._names = frozenset(
            getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", "")
            for node in ast.walk(tree or ast.Module([], []))
        )
        self._only_computes = tree is not None and only_computes(tree, self._names)
        self._variables, self._definition = variables, definition
        self._judge = Judge(honour_ignores=False)
        self._changes: list[FileWrite | StateChange] = []
        self._follower: StateFollower | None = None
        self._is_traced = self._is_calling = self._has_called = False
        self._raised: list[BaseException] = []
        self.side_effect: Finding | None = None
        self.swallowed: Finding | None = None
        self.returned_at: Span | None = None
        sys.addaudithook(self._audit)

    def call(self, function: Callable[..., Any], arguments: Mapping[str, Any], traced: bool) -> Any:
        """Call it with the arguments' values. Only a traced call may fill a cache."""
        # Without an import in a function, `jax.random` is no way to reach Python's `random`.
        may_import = not self._only_computes or "modules" in self._names
        imported = {
            name: sys.modules[name] for name in self._names if may_import and name in sys.modules
        }
        roots = {"": Namespace(self._variables), **arguments, **imported}
        snapshot = StateSnapshot(roots, self._names)
        is_inert = self._only_computes and is_out_of_harms_way(
            snapshot.held, self._variables, self._names
        )
        watching = self._comparing if is_inert and self._has_called else self._following
        self._is_traced, self._raised, self._has_called = traced, [], True
        with watching(snapshot, SettingsWatch()):
            self._is_calling = True
            try:
                result = function(*arguments.values())
            finally:
                self._is_calling = False
        self._note_swallowed()
        return result

    @contextlib.contextmanager
    def _following(self, snapshot: StateSnapshot, settings: SettingsWatch) -> Iterator[None]:
        follower = self._follower = StateFollower(snapshot, self._is_traced, settings)
        previous = start_tracing(self._enter)
        try:
            yield
        finally:
            sys.settrace(previous)
            self._follower = None
            follower.finish()
            self._note_side_effect([*follower.changes, *settings.changes])

    @contextlib.contextmanager
    def _comparing(self, snapshot: StateSnapshot, settings: SettingsWatch) -> Iterator[None]:
        try:
            yield
        finally:
            settings.compare(self._definition)
            change = snapshot.change_made_by(self._definition, self._is_traced)
            self._note_side_effect([change] if change else settings.changes)

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not is_user_file(frame.f_code.co_filename) or frame.f_code.co_name == "<module>":
            return None
        return follow_instructions(frame, self._step)

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._follower:
            self._follower.step(frame, event)
        if event == "exception" and self._is_traced and len(self._raised) < _MOST_CAUGHT:
            self._raised.append(argument[1].with_traceback(argument[2]))
        elif event == "return" and self._is_traced:
            line = frame_span(frame).line
            self.returned_at = Span(frame.f_code.co_filename, line, line)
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
