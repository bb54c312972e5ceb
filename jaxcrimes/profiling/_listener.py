"""Hears JAX compile, call and wait, and tells the sampler what a frame of JAX's is doing."""

from __future__ import annotations

import collections
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.extend.core.primitives import cond_p

from jaxcrimes._jax_compat import conversions, executables, hooks, jacobians
from jaxcrimes._jax_compat.activities import activity_in
from jaxcrimes._jax_compat.distributed import process_number
from jaxcrimes._jax_compat.observing import Mode, current_frames, mode_of
from jaxcrimes.evidence.code.stacks import stack_of
from jaxcrimes.evidence.programs.costs import graph_of
from jaxcrimes.profile_records import Part
from jaxcrimes.profiling._calls import Calls, Position, position_of
from jaxcrimes.profiling._measurement import Call, Jacobian, Measurement, Wait
from jaxcrimes.profiling._sampler import Instructions, Places
from jaxcrimes.source import is_user_file, package_of

_LOST_WITHOUT = {
    hooks.OPERATION_HOOKS: "Calls are not counted, and run time falls on the line that waits.",
    executables.EXECUTABLES: "Jitted functions have no graph and no memory.",
    conversions.CONVERSIONS: "Waits for the device are not counted.",
    jacobians.JACOBIANS: "A Jacobian in the wrong mode is not found.",
}


class JaxListener(hooks.Listener):
    """Hears the thread that makes it. It never waits for the device."""

    def __init__(self, measurement: Measurement, places: Places, started: float) -> None:
        self.last_wait: Wait | None = None
        self.last_wait_time = 0.0
        self._measurement, self._places = measurement, places
        self._thread = threading.get_ident()
        self._calls = Calls(measurement, places, started)
        self._waits: dict[Position, Wait] = {}
        # The instructions that call a compiled program themselves, each below one of the user's.
        self._callers: set[tuple[int, int, Position]] = set()
        self._unfinished: collections.deque[tuple[jax.Array, Call, float]] = collections.deque()
        self._has_new_work = False

    @property
    def is_building(self) -> bool:
        return bool(self._calls.under_way)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self._measurement.without = tuple(
            loss for needed, loss in _LOST_WITHOUT.items() if not needed.available
        )
        with contextlib.ExitStack() as undo:
            # A notebook has the shape tracker on, whose time would be taken for the program's.
            undo.enter_context(hooks.muted())
            hooks.add_listener(self)
            undo.callback(hooks.remove_listener, self)
            undo.callback(self._unfinished.clear)
            undo.enter_context(self._calls.timing_compilations(self._guarded))
            undo.enter_context(executables.hearing_slow_calls(self._on_slow_call, self.on_fault))
            undo.enter_context(conversions.hearing_conversions(self._guarded(self._on_wait)))
            undo.enter_context(jacobians.hearing_jacobians(self._guarded(self._on_jacobian)))
            yield

    def ask_the_device(self) -> None:
        """Only if the program used one, since asking starts JAX's backend."""
        if any(call.count or call.compilations for call in self._measurement.calls):
            device = jax.local_devices()[0]
            self._measurement.platform = device.platform
            self._measurement.process = process_number()
            on_device = (device.memory_stats() or {}).get("peak_bytes_in_use", 0)
            self._measurement.peak_bytes = max(self._measurement.peak_bytes, on_device)

    def on_fault(self, error: Exception) -> None:
        self._measurement.faults.setdefault("listening to JAX", error)

    def on_jit_call(
        self, caller: FrameType, function: Any, args: Any, kwargs: Any, result: Any, jaxpr: Any
    ) -> None:
        if jaxpr is None:
            position = position_of(caller)
            self._callers.add((id(caller.f_code), caller.f_lasti, position))
            call = self._calls.at(position, getattr(function, "__name__", None), function)
            self._note_call(call, result)
        else:
            self._calls.explain(function, args, kwargs)

    def on_primitive(
        self, caller: FrameType, primitive: Primitive, args: tuple, params: dict, result: Any
    ) -> None:
        if primitive is cond_p and mode_of(args[0]) is Mode.BATCHED:
            for span in stack_of(current_frames())[:1]:
                self._measurement.batched_conds[span] = list(map(graph_of, params["branches"]))

    def activity(self, instructions: Instructions) -> tuple[Part, Call | None]:
        """What the watched thread is doing, and the call that it is inside, if any."""
        last_event = self._calls.under_way[-1:]
        users = ((id(code), at) for code, at in instructions if is_user_file(code.co_filename))
        position = next(users, (0, 0))
        is_calling = any((id(code), at, position) in self._callers for code, at in instructions[:1])
        activity = activity_in(code for code, _ in instructions)
        if last_event and last_event != [executables.TRACE_EVENT]:
            return "compiling", None
        if activity == "calling" or (is_calling and activity in ("python", "dispatching")):
            return "dispatching", self._calls.latest.get(position)
        return activity, None

    def running_call(self) -> tuple[Call | None, float]:
        """The oldest call that the device has not finished, and when it was made."""
        unfinished = self._unfinished
        while unfinished:
            try:
                result, call, made = entry = unfinished[0]
                if not _is_finished(result):
                    return call, made
                if unfinished[0] is entry:
                    unfinished.popleft()
            except IndexError:  # Both threads take from it.
                break
        return None, 0.0

    def _guarded(self, hear: Callable[..., None]) -> Callable[..., None]:
        def guarded(*args: Any, **kwargs: Any) -> None:
            try:
                if threading.get_ident() == self._thread:
                    hear(*args, **kwargs)
            except Exception as error:
                self.on_fault(error)

        return guarded

    def _on_slow_call(self, name: str, results: list[Any]) -> None:
        if threading.get_ident() == self._thread:
            self._note_call(self._calls.at(position_of(sys._getframe()), name), results)

    def _note_call(self, call: Call, result: Any) -> None:
        call.count = count = call.count + 1
        # The first call is often a warm-up, from outside the loop that makes the others.
        if count > 1 and not count & (count - 1):
            call.stack = self._places.here()
        self._has_new_work = True
        if (array := _one_array(result)) is None:
            return
        unfinished, entry = self._unfinished, (array, call, time.perf_counter())
        try:
            # The last of a run of like calls stands for them all, which saves asking the device.
            if unfinished[-1][1] is call:
                unfinished[-1] = entry
                return
        except IndexError:
            pass
        self.running_call()
        unfinished.append(entry)

    def _on_wait(self, array: jax.Array, how: str) -> None:
        if not self._has_new_work or self.is_building:
            return
        frame = sys._getframe()
        if how == conversions.WAITING and _is_a_librarys_doing(frame):
            self.last_wait = None
            return
        if (wait := self._waits.get(position := position_of(frame))) is None:
            wait = self._waits[position] = Wait(self._places.here(), how)
            self._measurement.waits.append(wait)
        wait.count += 1
        self._has_new_work, self.last_wait, self.last_wait_time = False, wait, time.perf_counter()

    def _on_jacobian(self, *sizes: Any) -> None:
        self._measurement.jacobians[self._places.here()] = Jacobian(*sizes)


def _is_a_librarys_doing(frame: FrameType | None) -> bool:
    """Equinox waits after each of its jitted calls, and the user cannot change that."""
    while frame is not None and package_of(frame) in ("jaxcrimes", "jax"):
        frame = frame.f_back
    return frame is not None and not is_user_file(frame.f_code.co_filename)


def _one_array(result: Any) -> jax.Array | None:
    """The last, which is often a loss, and so small and not donated to the next call."""
    last = result
    while type(last) in (tuple, list) and last:
        last = last[-1]
    if hasattr(last, "is_ready"):
        return last
    leaves = jax.tree.leaves(last) or jax.tree.leaves(result)
    return leaves[-1] if leaves and hasattr(leaves[-1], "is_ready") else None


def _is_finished(array: jax.Array) -> bool:
    try:
        return array.is_ready()  # type: ignore[attr-defined]
    except RuntimeError:  # It was donated, so the call that took it stands in for this one.
        return True
