"""Turn JAX's events into steps. This runs on every operation, so it is written for speed."""

from __future__ import annotations

import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile
from types import CodeType, FrameType
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, Primitive

from jaxcrimes._jax_compat import hooks, tracers
from jaxcrimes._jax_compat.hooks import Role, role_of
from jaxcrimes._jax_compat.tracebacks import COLD_CALL
from jaxcrimes.shape_tracker.recording._steps import Step, Value, begin_step
from jaxcrimes.shape_tracker.recording._values import NEVER_ARRAYS, ValueTable, first_arrays
from jaxcrimes.source import is_user_file

_FORWARDS, _DISPATCHES, _IMPLEMENTS = Role.FORWARDS, Role.DISPATCHES, Role.IMPLEMENTS
_TRANSFORMS, _LIBRARY = Role.TRANSFORMS, Role.LIBRARY
# Steps between sweeps. Provenance always reaches at least this far back.
_SWEEP_INTERVAL = 1024
# What is remembered of one library call, which may run any number of primitives.
_MOST_PER_STEP = 256
# How far up the stack a callback into user code is looked for.
_CALLBACK_DEPTH = 64
# The jitted functions, and the traces of each, whose insides are remembered however old.
_MOST_FUNCTIONS, _MOST_TRACES = 64, 4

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
        self.is_hearing = False
        # The `history_len` of each open tracker.
        self.lengths: list[int] = []
        self.recent: list[Step] = []
        self.count = 0
        self.last_report: object = None
        self._sweep_at = 2 * _SWEEP_INTERVAL
        # The step of each running library call, by the id of the frame that the user called.
        self._calls: dict[int, Step] = {}
        # How many steps came before the body of each loop being traced, by the id of its frame.
        self._loops: dict[int, int] = {}
        # The calls that traced each of the user's jitted functions, by the id of its code.
        self._traced_calls: dict[int, deque[Step]] = {}
        # The event's name for each of JAX's own jitted functions that has been met.
        self._events: dict[Callable, tuple[str]] = {}
        self._array_class: type | None = None
        self._last: Step | None = None
        self._unsettled: tuple[Step, list[Value], int, int] | None = None

    @classmethod
    def open(cls, history_len: int) -> Recorder:
        """This thread's recorder, now also keeping so many steps; 0 for all."""
        recorder = getattr(_thread, "recorder", lambda: None)()
        if recorder is None or not recorder.lengths:
            recorder = cls()
            recorder.is_hearing = hooks.add_listener(recorder)
            _thread.recorder = weakref.ref(recorder)
        recorder.lengths.append(history_len)
        # Under `run --deep` one tracker is ours, and a second is the program's own.
        recorder.needs_repeats = len(recorder.lengths) > 1
        return recorder

    def close(self, history_len: int) -> None:
        """Undo one `open`; the last one unhooks JAX."""
        self.values.take_new_loop()
        self.lengths.remove(history_len)
        if not self.lengths:
            hooks.remove_listener(self)

    def history(self, after: int, most: int) -> list[Step]:
        """The latest steps since `count` was `after`, oldest first; all if `most` is 0."""
        newest_first = takewhile(lambda step: step.number > after, reversed(self.recent))
        listed = (step for step in dict.fromkeys(newest_first) if step.is_listed)
        return list(islice(listed, most or None))[::-1]

    def on_primitive(
        self, caller: FrameType, primitive: Primitive, args: tuple, params: dict, result: Any
    ) -> None:
        body = tracers.body_of(params) if primitive.multiple_results else None
        self._record(caller, primitive.name, args, result, body)

    def on_jit_call(
        self,
        caller: FrameType,
        function: Callable,
        args: tuple,
        kwargs: dict,
        result: Any,
        jaxpr: ClosedJaxpr | None,
    ) -> None:
        """Most events are a warm `jax.numpy` call on the user's line; those are handled here."""
        frame: Any = caller
        entry, roles = None, self.roles
        while (role := roles[(code := frame.f_code).co_filename]) is _FORWARDS:
            entry, frame = frame, frame.f_back
        if role is _IMPLEMENTS:
            return
        if kwargs:
            for item in kwargs.values():
                if item is not None and type(item) not in NEVER_ARRAYS:
                    args += (item,)
        events = self._events.get(function)
        if events is None or type(result) is not self._array_class or jaxpr is not None:
            self._record_call(caller, function, args, result, jaxpr)
        elif role is not None or self._unsettled or (entry is not None and not entry.f_trace_lines):
            self._record(caller, events[0], args, result, None)
        else:
            self._record_whole(code, frame.f_lasti, entry, events, args, result)

    def _record_whole(
        self,
        code: CodeType,
        offset: int,
        entry: FrameType | None,
        events: tuple[str],
        args: Sequence,
        result: Any,
    ) -> Step:
        """Begin a step whose first event gave one computed array, as most eager ones do."""
        by_array = self.values.by_array
        step = Step(result)
        given: Any = by_array.get(id(args[0])) if len(args) == 1 else None
        step.given = (
            given if given is not None and given() is args[0] else self.values.find_in(args)
        )
        step.aval = result.aval
        step.code = code
        step.offset = offset
        step.events = events
        step.number = self.count = self.count + 1
        by_array[id(result)] = self._last = step
        if entry is not None:
            entry.f_trace_lines = False
            self._calls[id(entry)] = step
        self.recent.append(step)
        if self.count > self._sweep_at:
            self._sweep()
        return step

    def _record_call(
        self,
        caller: FrameType,
        function: Callable,
        args: tuple,
        result: Any,
        jaxpr: ClosedJaxpr | None,
    ) -> None:
        if (getattr(function, "__module__", None) or "").startswith("jax."):
            name = getattr(function, "__name__", "jit")
            if jaxpr is None and len(self._events) < _MOST_PER_STEP:
                self._events[function] = (name,)
            if jaxpr is None and isinstance(result, jax.Array) and hasattr(result, "aval"):
                self._array_class = type(result)
            self._record(caller, name, args, result, None)
            return
        outputs = first_arrays(result)
        step = self._record(caller, "jit", first_arrays(args), result if jaxpr else outputs, jaxpr)
        if step is None or len(step.events) > 1:
            return
        # A warm call is announced with the jitted function, and a cold one with the plain one.
        plain = function if jaxpr else getattr(function, "__wrapped__", None)
        key = id(getattr(plain, "__code__", plain))
        if jaxpr is not None:
            step.also_read += tuple(self.values.find_in(args))
            step.outputs = self.values.find_in(outputs)
            traced = self._traced_calls.pop(key, None) or deque(maxlen=_MOST_TRACES)
            if step.traced_call(traced) is None:
                traced.append(step)
            self._traced_calls[key] = traced
            if len(self._traced_calls) > _MOST_FUNCTIONS:
                del self._traced_calls[next(iter(self._traced_calls))]
        step.traced_calls = self._traced_calls.get(key, ())

    def _record(
        self,
        frame: Any,
        name: str,
        args: Sequence,
        result: object,
        body: Jaxpr | ClosedJaxpr | None,
    ) -> Step | None:
        roles = self.roles
        entry = None
        forwarded = True
        in_library = transformed = False
        while (role := roles[frame.f_code.co_filename]) is not None:
            if role is not _FORWARDS:
                if role is _IMPLEMENTS or (
                    role is _DISPATCHES and frame.f_code.co_name == COLD_CALL
                ):
                    return None
                forwarded = False
                transformed = transformed or role is _TRANSFORMS
                in_library = in_library or role is _LIBRARY
            entry, frame = frame, frame.f_back
            if frame is None:
                return None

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
            passed = args if forwarded or entry is None else values.arguments_of(entry)
            if is_whole_call and body is None and type(result) is self._array_class:
                return self._record_whole(
                    frame.f_code, frame.f_lasti, entry, (name,), passed, result
                )
            step = begin_step(frame, values.find_in(passed), name)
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
            if in_library:
                step.in_library = True
            self._extend(step, read, made, transformed)
            self._unsettled = (step, made, id(entry), id(frame))
        return step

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
            step.is_listed = False
        return steps

    def drop_earlier_attempt(self) -> None:
        """If JAX has begun to trace a loop's body over again, list its operations only once."""
        if (frames := self.values.take_new_loop()) is None:
            return
        loop, attempt = frames
        if loop.f_trace_lines:
            self._loops[id(loop)] = self.count
        elif attempt.f_trace_lines:
            for step in self.history(self._loops.get(id(loop), self.count), 0):
                step.is_listed = False
        loop.f_trace_lines = attempt.f_trace_lines = False

    def _append(self, step: Step) -> None:
        """Put a step last; one that resumes after calling the user back moves there."""
        self.count = step.number = self.count + 1
        self._last = step
        self.recent.append(step)
        if self.count > self._sweep_at:
            self._sweep()

    def _sweep(self) -> None:
        """Forget old steps, except the near ancestors of arrays that still exist."""
        if 0 not in self.lengths and len(self.recent) > (
            keep := _SWEEP_INTERVAL + max(self.lengths)
        ):
            oldest = self.count - keep + 1
            pinned = [v for calls in self._traced_calls.values() for s in calls for v in s.outputs]
            self.recent[:-keep] = self.values.sweep(self.recent[:-keep], oldest, pinned)
            self._loops = {key: n for key, n in self._loops.items() if n >= oldest - keep}
            self._calls = {key: step for key, step in self._calls.items() if step.number >= oldest}
        self._sweep_at = self.count + len(self.recent)
