"""Keeps one record for each place that calls a function, and times each compilation."""

from __future__ import annotations

import contextlib
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import jax
from jax import monitoring

from jaxcrimes._jax_compat import executables
from jaxcrimes._jax_compat.executables import COMPILE_EVENT, LOWERING_EVENT, TRACE_EVENT, Executable
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.evidence.programs.allocations import remember_if_large
from jaxcrimes.evidence.programs.cache_keys import CompilationHistory, WrittenCall
from jaxcrimes.evidence.programs.costs import graph_of
from jaxcrimes.profile_records import Compilation
from jaxcrimes.profiling._measurement import BARE_LOOPS, Build, Call, Function, Measurement
from jaxcrimes.profiling._sampler import Places
from jaxcrimes.source import Span, is_user_file

_MOST_IN_TIMELINE, _FIRST_BUILDS_KEPT, _MOST_OUTLINES = 2000, 4, 8
Position = tuple[int, int]
DefinedAt = tuple[str | None, int | None]
Guard = Callable[[Callable[..., None]], Callable[..., None]]


def position_of(frame: FrameType | None) -> Position:
    """The innermost of the user's instructions. `Places` keeps its code, and so its id, alive."""
    while frame is not None and not is_user_file(frame.f_code.co_filename):
        frame = frame.f_back
    return (id(frame.f_code), frame.f_lasti) if frame else (0, 0)


class Calls:
    """`latest` has the last call that each of the user's instructions made or compiled."""

    def __init__(self, measurement: Measurement, places: Places, started: float) -> None:
        self.latest: dict[Position, Call] = {}
        # JAX's events that have begun and not ended.
        self.under_way: list[str] = []
        self._measurement, self._places, self._started = measurement, places, started
        self._calls: dict[tuple[str | None, Position], Call] = {}
        self._functions: dict[tuple[str, object], Function] = {}
        self._last_built: dict[str | None, Function] = {}
        self._seconds: dict[str, float] = {}
        self._just_compiled: Call | None = None
        self._last_objects: dict[Call, weakref.ref[Callable]] = {}

    @contextlib.contextmanager
    def timing_compilations(self, guarded: Guard) -> Iterator[None]:
        begin, end = guarded(self._on_begin), guarded(self._on_end)
        hear = guarded(self._on_executable)
        with contextlib.ExitStack() as undo:
            monitoring.register_scalar_listener(begin)
            undo.callback(monitoring.unregister_scalar_listener, begin)
            monitoring.register_event_duration_secs_listener(end)
            undo.callback(monitoring.unregister_event_duration_listener, end)
            undo.enter_context(executables.hearing_executables(hear, guarded(_raise)))
            yield

    def at(self, position: Position, name: str | None, jitted: Callable | None = None) -> Call:
        """A function that was compiled ahead of time, or by an eager `grad`, comes with no name."""
        if (call := self._calls.get((name, position))) is None:
            if name is None:
                here = [call for (_, at), call in self._calls.items() if at == position]
                call = min(here, key=lambda call: call.function.is_operation, default=None)
            call = call or self._new_call(self._function_called(name, jitted))
            self._calls[name, position] = call
        self.latest[position] = call
        return call

    def explain(self, plain: Callable, args: tuple, kwargs: dict[str, Any]) -> None:
        """Takes a call that JAX had to trace, as it returns, and notes what was new in it."""
        call, self._just_compiled = self._just_compiled, None
        if call is None or call is not self.latest.get(position_of(sys._getframe())):
            return
        earlier, self._last_objects[call] = self._last_objects.get(call), weakref.ref(plain)
        call.new_functions += earlier is not None and earlier() is not plain
        call.function.history = call.function.history or CompilationHistory()
        call.function.history.add(WrittenCall.announced(plain, args, kwargs))

    def _new_call(self, function: Function) -> Call:
        call = Call(function, self._places.here())
        self._measurement.calls.append(call)
        return call

    def _function_called(self, name: str | None, jitted: Callable | None) -> Function:
        built = self._last_built.get(name)
        if jitted is not None and name is not None:
            where = executables.defined_at(jax.api_util.debug_info("jit", jitted, (), {}))
            function = self._function(name, where)
        elif built is None:
            name = name or "a compiled function"
            is_operation = hasattr(jax.numpy, name.lstrip("_")) or hasattr(jax.lax, name)
            function = self._functions.setdefault((name, None), Function(name, None, is_operation))
        else:
            function = Function(built.name, None, True) if built.is_operation else built
        if built and function.is_operation:
            function.can_fuse = built.can_fuse
        return function

    def _function(self, name: str, where: DefinedAt, has_users_code: bool = False) -> Function:
        file, line = where
        if file and is_jax_file(file):
            is_loop = has_users_code or name in BARE_LOOPS
            return Function(name, is_operation=not is_loop)
        span = Span(file, line, line) if file and line and is_user_file(file) else None
        return self._functions.setdefault((name, where), Function(name, span))

    def _on_begin(self, event: str, value: float, **details: object) -> None:
        if event in (TRACE_EVENT, LOWERING_EVENT, COMPILE_EVENT):
            self.under_way.append(event)

    def _on_end(self, event: str, seconds: float, fun_name: str = "", **details: object) -> None:
        if self.under_way[-1:] != [event]:
            return
        self.under_way.pop()
        self._seconds[event] = seconds
        if event == COMPILE_EVENT and not executables.EXECUTABLES.available:
            name = executables.function_name(fun_name)
            self._count_compilation(self.at(position_of(sys._getframe()), name))

    def _on_executable(self, executable: Executable) -> None:
        remember_if_large(executable)
        name, graph = executable.name, graph_of(executable.jaxpr)
        places = {stack for stack, _ in graph.repeats}
        # An operation that JAX replays on its own bears a line of the user's too, but only one.
        function = self._function(name, executable.defined_at, len(places) > 1)
        position = position_of(sys._getframe())
        if (name, position) not in self._calls:
            self._calls[name, position] = self._new_call(function)
        call = self.at(position, name)
        function = self._last_built[name] = call.function
        if not function.is_operation:
            self._last_built[None] = function
        function.can_fuse = graph.can_fuse and not graph.updates
        if len(function.outlines) < _MOST_OUTLINES:
            function.outlines.add(hash((graph.operations.total(), graph.work.total())))
        seconds = self._count_compilation(call)
        build = Build(self._places.here(), seconds, graph, *executable[3:])
        first, later = function.builds[:_FIRST_BUILDS_KEPT], function.builds[_FIRST_BUILDS_KEPT:]
        slowest = max([*later, build], key=lambda each: each.seconds)
        largest = max([*later, build], key=lambda each: each.temporary_bytes + each.result_bytes)
        function.builds = [*first, slowest, *([] if largest is slowest else [largest])]

    def _count_compilation(self, call: Call) -> float:
        seconds, timeline = sum(self._seconds.values()), self._measurement.timeline
        self._seconds.clear()
        call.reuses_at_last_compilation = call.count - call.compilations
        call.compilations += 1
        self._just_compiled = None if call.function.is_operation else call
        call.compile_seconds += seconds
        call.first_compile_seconds = call.first_compile_seconds or seconds
        if len(timeline) < _MOST_IN_TIMELINE:
            start = max(time.perf_counter() - self._started - seconds, 0)
            function = call.function
            timeline.append(Compilation(function.name, start, seconds, function.is_operation))
        return seconds


def _raise(error: Exception) -> None:
    raise error
