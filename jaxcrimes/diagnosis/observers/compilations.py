"""Records, for each of the user's lines, what it compiled, why, and how long that took."""

from __future__ import annotations

import ast
import contextlib
import sys
import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FunctionType

import jax
import jax.monitoring

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import (
    Mode,
    current_mode,
    hears_operations,
    in_backward_pass,
    is_unobserved,
    undecorated,
)
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.scope import Scope, is_users, unwrapped
from jaxcrimes.evidence.code.stacks import Stack, live_stack, own_stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.cache_keys import Aspect, CompilationHistory, Part, WrittenCall
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.source import Origin, Span, calling_user_frame, frame_span

_TRACED, _COMPILED = "/jaxpr_trace_duration", "/backend_compile_duration"
_MOST_STAGES, _MOST_OUTLINES = 10_000, 8


@dataclass
class CompilingLine:
    """Reported when the run ends.

    Attributes:
        name: That of the function which it compiled.
        is_bare_loop: Whether that is a `scan` or the like, outside any `jit`.
        new_functions: How many of the compilations were of another function than the one before.
        reuses: The calls that were heard and compiled nothing, or None if none can be heard.
        seconds_lost: The time of all its compilations but the first.
        seconds_in_use: From its first compilation to its last, or to the end if it `is_reused`.
        history: What changed between the compilations.
        outlines: One for each different sequence of operations and shapes among its programs.
        origins: The line that made each object which was new to a compilation.
        is_profiled: Whether a profile asks, which judges the cost itself.
    """

    span: Span
    name: str = ""
    is_bare_loop: bool = False
    compilations: int = 0
    new_functions: int = 0
    reuses: int | None = 0
    reuses_at_last_compilation: int = 0
    seconds_lost: float = 0.0
    seconds_in_use: float = 0.0
    history: CompilationHistory = field(default_factory=CompilationHistory)
    outlines: set[int] = field(default_factory=set)
    origins: dict[Part, tuple[Origin, ...]] = field(default_factory=dict)
    sites: set[CallSite] = field(default_factory=set)
    last_function: object = None
    started: float = 0.0
    is_profiled: bool = False

    @property
    def is_reused(self) -> bool:
        return (self.reuses or 0) > self.compilations

    def count(self, start: float, end: float) -> None:
        """Takes a compilation's readings of `time.time`."""
        self.compilations += 1
        self.reuses_at_last_compilation = self.reuses or 0
        if self.compilations == 1:
            self.started = start
        else:
            self.seconds_lost += end - start
        self.seconds_in_use = end - self.started


class Compilations(Observer):
    def prepare(self) -> None:
        # A line that calls many different functions, such as a timing helper, has one for each.
        self._lines: dict[tuple[Span, object], CompilingLine] = {}
        self._seen: weakref.WeakSet[AnyJaxpr] = weakref.WeakSet()
        # Tracing, lowering and compiling, without the stages that lie inside another.
        self._stages: list[tuple[str, float, float]] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            jax.monitoring.register_event_time_span_listener(self._on_stage)
            undo.callback(jax.monitoring.unregister_event_time_span_listener, self._on_stage)
            yield
        for line in self._lines.values():
            if line.reuses is not None:  # Most calls of a long loop are not heard.
                calls = sum(site.calls for site in line.sites)
                line.reuses = max(line.reuses, calls - line.compilations)
            if line.is_reused or line.reuses is None:
                line.seconds_in_use = time.time() - line.started
            self.report(line)

    def on_jit_call(self, call: JitCall) -> None:
        if call.is_cold and current_mode() is Mode.STAGED:
            return
        if call.is_cold and call.jaxpr not in self._seen:
            written = WrittenCall.announced(call.function, call.args, call.kwargs)
            if _is_the_users(call, written):
                self._note_compilation(call, written)
                return
        for line in self._lines.values():
            line.reuses = (line.reuses or 0) + (line.last_function is call.function)

    def _note_compilation(self, call: JitCall, written: WrittenCall) -> None:
        self._seen.add(call.jaxpr)
        for span in live_stack()[:1]:
            key = span, written.definition
            line = self._lines.setdefault(key, CompilingLine(span, written.name))
            line.is_bare_loop = _is_bare_loop(call)
            line.sites.update([call.site] if call.site else [])
            line.count(*self._take_latest_compilation())
            line.new_functions += line.compilations > 1 and line.last_function is not call.function
            line.last_function = call.function
            line.history.add(written)
            if len(line.outlines) < _MOST_OUTLINES:
                line.outlines.add(_outline(call.jaxpr))
            for change in line.history.changes[:1]:
                if change.part.aspect is Aspect.IDENTITY and change.part not in line.origins:
                    line.origins[change.part] = _origins(change.part)

    def _on_stage(self, event: str, start_time: float, end_time: float, **details: object) -> None:
        if is_unobserved():
            return
        while self._stages and self._stages[-1][1] >= start_time:
            self._stages.pop()
        self._stages.append((event, start_time, end_time))
        del self._stages[:-_MOST_STAGES]
        if event.endswith(_COMPILED) and not hears_operations():
            for span in live_stack()[:1]:
                line = self._lines.setdefault((span, None), CompilingLine(span, reuses=None))
                line.count(*self._take_latest_compilation())

    def _take_latest_compilation(self) -> tuple[float, float]:
        """When the last function began to be traced, and when it was ready to run."""
        now = time.time()
        stages, self._stages = self._stages or [("", now, now)], []
        traces = (start for event, start, _ in reversed(stages) if event.endswith(_TRACED))
        return next(traces, stages[0][1]), stages[-1][2]


def _outline(jaxpr: AnyJaxpr) -> int:
    """The same for two programs that differ only in their constants."""
    return hash(
        tuple(
            (each.primitive.name, each.params.get("length"), *(v.aval for v in each.outvars))
            for each in equations_in(jaxpr)
        )
    )


def _origins(part: Part) -> tuple[Origin, ...]:
    call = UserCall.in_frames(live_frames()) if part.path else None
    argument = call.argument(str(part.path[0])) if call else None
    if argument is None or argument.expression is None:
        return ()
    made = argument.expression.made(part.path[1:])
    is_new = isinstance(made.node, ast.Call | ast.Lambda)
    return (made.origin(f"`{part.name}` is made here"),) if is_new else ()


def _is_the_users(call: JitCall, written: WrittenCall) -> bool:
    """An operation that JAX replays on its own bears the user's line too, but only that one."""
    if is_users(unwrapped(written.function)) or _is_jitted_by_the_user(call.function):
        return True
    if written.library != "jax" and not isinstance(written.function, FunctionType):
        return True  # A layer, which no library jits by itself.
    return not in_backward_pass() and len(_users_stacks(call.jaxpr)) > 1 - _is_bare_loop(call)


def _is_bare_loop(call: JitCall) -> bool:
    return getattr(call.function, "__name__", "") in ("scan", "while", "cond")


def _users_stacks(jaxpr: AnyJaxpr) -> set[Stack]:
    return set(map(own_stack, equations_in(jaxpr))) - {()}


def _is_jitted_by_the_user(function: object) -> bool:
    """As in `jax.jit(jnp.mean)`. Most of `jax.numpy` is jitted too, under its own name."""
    if (frame := calling_user_frame()) is None:
        return False
    call = next(iter(statement_path(frame_span(frame))), None)
    callee = Scope.of(frame).value_of(call.func) if isinstance(call, ast.Call) else None
    if not isinstance(callee, jax.stages.Wrapped) or undecorated(callee) is not function:
        return False
    home = sys.modules.get(getattr(function, "__module__", ""))
    return not any(callee is value for value in getattr(home, "__dict__", {}).values())
