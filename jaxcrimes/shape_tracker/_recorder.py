"""Turn JAX's events into steps. This runs on every operation, so it is written for speed."""

from __future__ import annotations

import threading
import weakref
from collections import deque
from collections.abc import Iterable
from types import FrameType
from typing import Any

from jaxcrimes._jax_compat import hooks, tracers
from jaxcrimes._jax_compat.tracebacks import COLD_CALL, Role, role_of
from jaxcrimes.shape_tracker._steps import Step, Value
from jaxcrimes.shape_tracker._values import ValueTable, first_arrays
from jaxcrimes.source import is_user_file

_FORWARDS, _DISPATCHES, _IMPLEMENTS = Role.FORWARDS, Role.DISPATCHES, Role.IMPLEMENTS
_TRANSFORMS, _LIBRARY = Role.TRANSFORMS, Role.LIBRARY
# Steps between sweeps. Provenance always reaches at least this far back.
_SWEEP_INTERVAL = 1024
# What is remembered of one library call, which may run any number of primitives.
_MOST_PER_STEP = 256
# How far up the stack a callback into user code is looked for.
_CALLBACK_DEPTH = 64

_thread = threading.local()


class _FileRoles(dict[str, Role | None]):
    """The role of each file; None for the user's."""

    def __missing__(self, filename: str) -> Role | None:
        role = self[filename] = None if is_user_file(filename) else role_of(filename)
        return role


class Recorder(hooks.Listener):
    """Records one thread, for all the trackers that are open in it."""

    def __init__(self) -> None:
        self.values = ValueTable()
        self.roles = _FileRoles()
        self.missing_hooks: list[str] = []
        self.histories: list[deque[Step]] = []
        self.recent: list[Step] = []
        self.last_report: object = None
        self._count = 0
        self._sweep_at = 2 * _SWEEP_INTERVAL
        # The step of each running library call, by the id of the frame that the user called.
        self._calls: dict[int, Step] = {}
        # How many steps came before the body of each loop being traced, by the id of its frame.
        self._loops: dict[int, int] = {}
        self._last: Step | None = None
        self._unsettled: tuple[Step, list[Value], int, int] | None = None

    @classmethod
    def open(cls, history: deque[Step]) -> Recorder:
        """This thread's recorder, now also writing to `history`."""
        recorder = getattr(_thread, "recorder", lambda: None)()
        if recorder is None or not recorder.histories:
            recorder = cls()
            recorder.missing_hooks = hooks.add_listener(recorder)
            _thread.recorder = weakref.ref(recorder)
        recorder.histories.append(history)
        return recorder

    def close(self, history: deque[Step]) -> None:
        """Stop writing to `history`; the last one to close unhooks JAX."""
        self.histories = [other for other in self.histories if other is not history]
        if not self.histories:
            hooks.remove_listener(self)

    def caveats(self) -> list[str]:
        """Why the record is not whole, as sentences for the report."""
        if self.missing_hooks:
            return [
                f"this version of JAX lacks {', '.join(self.missing_hooks)}, so history is "
                "unavailable and this report comes from the traceback alone."
            ]
        incomplete = f"the history may be incomplete: recording failed with {self.fault}."
        return [incomplete] if self.fault else []

    def on_primitive(
        self, caller: FrameType, primitive: Any, args: tuple, params: dict, result: Any
    ) -> None:
        body = tracers.body_of(params) if primitive.multiple_results else None
        self._record(caller, primitive.name, args, result, body)

    def on_jit_call(
        self, caller: FrameType, function: Any, args: tuple, kwargs: dict, result: Any, jaxpr: Any
    ) -> None:
        if kwargs:
            args = (*args, *kwargs.values())
        if (getattr(function, "__module__", None) or "").startswith("jax."):
            self._record(caller, getattr(function, "__name__", "jit"), args, result, None)
        elif jaxpr is None:
            self._record(caller, "jit", first_arrays(args), first_arrays(result), None)
        else:
            self._record(caller, "jit", args, result, jaxpr)

    def _record(self, frame: Any, name: str, args: Iterable, result: Any, body: Any) -> None:
        roles = self.roles
        entry = None
        forwarded = True
        in_library = transformed = False
        while (role := roles[frame.f_code.co_filename]) is not None:
            if role is not _FORWARDS:
                if role is _IMPLEMENTS or (
                    role is _DISPATCHES and frame.f_code.co_name == COLD_CALL
                ):
                    return
                forwarded = False
                transformed = transformed or role is _TRANSFORMS
                in_library = in_library or role is _LIBRARY
            entry, frame = frame, frame.f_back
            if frame is None:
                return

        # Two passes of a loop differ only in the library's frame. Holding that would keep its
        # arrays alive and its id is soon reused, so a flag that only debuggers read marks it.
        step = None if entry is None or entry.f_trace_lines else self._calls.get(id(entry))
        if step is not None and (step.offset != frame.f_lasti or step.code is not frame.f_code):
            step = None
        if self._unsettled is not None and step is not self._last:
            self.settle(frame)

        values = self.values
        # Most calls are one event of JAX's own, whose result is the call's.
        is_whole_call = step is None and not in_library and not transformed
        if step is None:
            passed = values.find_in(args if forwarded else values.arguments_of(entry))
            step = Step(frame.f_code, frame.f_lasti, passed, (name,))
            if entry is not None:
                entry.f_trace_lines = False
                self._calls[id(entry)] = step
        else:
            step.events += (name,)
        read = () if is_whole_call else values.find_in(args)
        if values.new_loop is not None:
            self.drop_earlier_attempt()
        if step is not self._last:
            self._append(step)
        made = values.add(result, step, body)
        step.made += made
        if not is_whole_call:
            step.in_library |= in_library
            self._extend(step, read, made, transformed)
            self._unsettled = (step, made, id(entry), id(frame))

    def _extend(
        self, step: Step, read: Iterable[Value], made: list[Value], transformed: bool
    ) -> None:
        """Add one more event to a call that may have several."""
        for value in read:
            maker = value if value.step is not None else value.twin
            if maker is not None and maker.step is step:
                maker.used_by_own_step = True
            elif maker is not None and len(step.also_read) < _MOST_PER_STEP:
                step.also_read += (value,)
        if transformed:
            step.transformed = True
            step.made += self.values.unwrapped(made)
        if len(step.events) > _MOST_PER_STEP:
            step.events = (step.events[0], step.events[-1])
            step.made[:] = [value for value in step.made if value() is not None]

    def settle(self, frame: FrameType | None = None) -> None:
        """Decide the last step's outputs, now that user code runs again in `frame`."""
        if self._unsettled is None:
            return
        step, last_made, entry_id, caller_id = self._unsettled
        self._unsettled = None
        if id(frame) != caller_id:
            for _ in range(_CALLBACK_DEPTH):
                if frame is None:
                    break
                if id(frame) == entry_id and not frame.f_trace_lines:
                    step.outputs = []  # the call is still running, and has called the user back
                    return
                frame = frame.f_back
        step.settle(last_made)

    def abandon(self, frames: list[FrameType]) -> set[Step]:
        """Take the calls that an exception ended in these frames out of the histories."""
        marked = [id(frame) for frame in frames if not frame.f_trace_lines]
        steps = {self._calls[key] for key in marked if key in self._calls}
        for step in steps:
            for history in self.histories:
                _discard(history, step)
        return steps

    def drop_earlier_attempt(self) -> None:
        """If JAX has begun to trace a loop's body over again, list its operations only once."""
        if (frames := self.values.take_new_loop()) is None:
            return
        loop, attempt = frames
        if loop.f_trace_lines:
            self._loops[id(loop)] = self._count
        elif attempt.f_trace_lines:
            start = self._loops.get(id(loop), self._count)
            for history in self.histories:
                while history and history[-1].number > start:
                    history.pop()
        loop.f_trace_lines = attempt.f_trace_lines = False

    def _append(self, step: Step) -> None:
        """Put a step last; one that resumes after calling the user back moves there."""
        for history in self.histories:
            if step.number:
                _discard(history, step)
            history.append(step)
        self._count = step.number = self._count + 1
        self._last = step
        self.recent.append(step)
        if len(self.recent) > self._sweep_at:
            self._sweep()

    def _sweep(self) -> None:
        """Forget old steps, except the near ancestors of arrays that still exist."""
        old, young = self.recent[:-_SWEEP_INTERVAL], self.recent[-_SWEEP_INTERVAL:]
        kept = self.values.sweep(old, set(young))
        self.recent = kept + young
        self._sweep_at = 2 * len(self.recent)
        self._loops = {key: n for key, n in self._loops.items() if n >= old[0].number}
        remembered = set(self.recent)
        self._calls = {key: step for key, step in self._calls.items() if step in remembered}


def _discard(history: deque[Step], step: Step) -> None:
    for distance, other in enumerate(reversed(history), 1):
        if other is step:
            del history[-distance]
            return
