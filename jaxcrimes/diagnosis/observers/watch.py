"""Passes what JAX does to every observer, within a budget of time."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any

import jax
from jax.extend.core import Primitive

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.conversions import hearing_conversions
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import (
    Mode,
    current_mode,
    hearing_pullbacks,
    hears_operations,
    is_unobserved,
    missing_for_deep_runs,
    undecorated,
    unobserved,
)
from jaxcrimes.diagnosis.observers.jit_programs import ProgramRegistry
from jaxcrimes.diagnosis.observers.observer import (
    JitCall,
    Observer,
    all_observers,
    is_real,
)
from jaxcrimes.diagnosis.observers.traced_code import TraceEntered
from jaxcrimes.evidence.programs.experiments import Experiments
from jaxcrimes.evidence.programs.replay import CannotReplay, OutOfTime, ProgramRun
from jaxcrimes.evidence.programs.spanning import SpanningRun, spans_processes
from jaxcrimes.records import Coverage
from jaxcrimes.shape_tracker import JaxShapeTracker

# An observer that computes gets this long, and after that a share of the program's own time.
_ALLOWANCE_SECONDS = 4.0
_SHARE = 0.15


class Watch(hooks.Listener):
    """Hears the thread that starts it. It never runs the user's Python, or an effect, again."""

    def __init__(
        self,
        report: Callable[[object], None],
        note_fault: Callable[[str, Exception], None],
        tracker: JaxShapeTracker,
        kinds: Sequence[type[Observer]] = (),
    ) -> None:
        """`kinds` are the observers to use; by default, all."""
        self._report, self._note_fault = report, note_fault
        experiments = Experiments(report)
        self._observers = [
            kind(self._pass_on, functools.partial(note_fault, kind.__name__), tracker, experiments)
            for kind in kinds or all_observers()
        ]
        self._hearers = {
            name: [o for o in self._observers if name in vars(type(o))]
            for name in (
                "on_primitive",
                "on_loop",
                "on_jit_call",
                "on_conversion",
                "on_traced_frame",
                "wants",
                "examine_pullback",
            )
        }
        self._programs = ProgramRegistry()
        self._spent: dict[Observer, float] = {}
        self._calls = self._skipped = self._spanning = 0
        self._is_one_call = False
        self._undo = contextlib.ExitStack()
        self._thread = threading.get_ident()
        self._started = time.monotonic()

    def carry_on_from(self, earlier: Watch, starts_again: bool) -> None:
        """Take over what a watch that has stopped knew of the compiled functions."""
        self._programs = earlier._programs
        for observer, before in zip(self._observers, earlier._observers, strict=True):
            observer.carry_on_from(before, starts_again)

    def start(self) -> None:
        for observer in self._observers:
            self._safely(observer, lambda o=observer: self._undo.enter_context(o.watching()))
        self._undo.enter_context(hearing_pullbacks(self._on_pullback))
        self._undo.enter_context(hearing_conversions(self._on_conversion))
        if hears_operations():
            hooks.add_listener(self)
            self._undo.callback(hooks.remove_listener, self)

    def stop(self) -> Coverage:
        try:
            self._undo.close()
        except Exception as fault:
            self._note_fault("ending the watch", fault)
        return Coverage(self._calls, self._skipped, missing_for_deep_runs(), self._spanning)

    def call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        """Call a jitted function, and examine it even if JAX's hooks do not announce it."""
        call, self._is_one_call = functools.partial(function, *args, **kwargs), True
        if hears_operations() or not isinstance(function, jax.stages.Wrapped):
            call()
            return
        # Its Python runs here, and the call finds that trace in JAX's cache.
        jaxpr = jax.make_jaxpr(call)()
        self._examine(ProgramRun(jaxpr, list, call()))

    def trace(self, call: Callable[[], object]) -> None:
        """Examine the program that a call would run, for observers that need no result."""
        self._examine(ProgramRun(jax.make_jaxpr(call)(), list, None))

    def _pass_on(self, event: object) -> None:
        if not isinstance(event, TraceEntered):
            self._report(event)
            return
        for observer in self._hearers["on_traced_frame"]:
            self._safely(observer, observer.on_traced_frame, event.frame)

    def on_fault(self, error: Exception) -> None:
        self._note_fault("hearing JAX", error)

    def on_primitive(
        self, caller: FrameType, primitive: Primitive, args: tuple, params: dict, result: Any
    ) -> None:
        for observer in self._hearers["on_primitive"]:
            self._safely(observer, observer.on_primitive, primitive.name, args, result)
        for observer in self._hearers["on_loop"] if primitive.name in ("scan", "while") else ():
            self._safely(observer, observer.on_loop, primitive.name, args, params)
        if primitive.name == "jit" and is_real(args, result):
            # This is how a jitted function runs under an eager `grad` or `vmap`.
            self._examine(ProgramRun(params["jaxpr"], lambda: list(args), result))

    def on_jit_call(
        self,
        caller: FrameType,
        function: Any,
        args: tuple,
        kwargs: dict,
        result: Any,
        jaxpr: AnyJaxpr | None,
    ) -> None:
        is_cold = jaxpr is not None
        function = function if is_cold else undecorated(function)
        call, program = JitCall(function, args, kwargs, result, is_cold, jaxpr), None
        if not is_cold:
            program = self._programs.recall(call)
        elif current_mode() is not Mode.STAGED:
            program = self._programs.remember(call)
        call.jaxpr = program.jaxpr if program else jaxpr
        for observer in self._hearers["on_jit_call"]:
            self._safely(observer, observer.on_jit_call, call)
        # An eager `shard_map` has tracers of its own, and every call on them is cold.
        if program and current_mode() is Mode.EAGER and (not is_cold or is_real(result)):
            self._examine(ProgramRun(program.jaxpr, lambda: program.inputs(call), result))

    def _interested_in(self, jaxpr: AnyJaxpr) -> list[Observer]:
        return [o for o in self._hearers["wants"] if self._safely(o, o.wants, jaxpr)]

    def _examine(self, run: ProgramRun) -> None:
        if self._spans_processes(jax.tree.leaves(run.result) or run.inputs):
            run = SpanningRun.of(run)
        run.is_final = self._is_one_call
        # The wait is the program's own time, and no observer's. A failure is the program's to meet.
        try:
            with unobserved():
                jax.block_until_ready(run.result)
        except jax.errors.JaxRuntimeError:
            return
        self._count([self._in_budget(o, o.examine, run) for o in self._interested_in(run.jaxpr)])

    def _spans_processes(self, arrays: object) -> bool:
        """Counts such a call, since no observer may replay it or wait for it."""
        spans = spans_processes(arrays)
        self._spanning += spans
        return spans

    def _on_conversion(self, array: jax.Array, method: str) -> None:
        if threading.get_ident() == self._thread and not is_unobserved():
            for observer in self._hearers["on_conversion"]:
                self._safely(observer, observer.on_conversion, array, method)

    def _on_pullback(self, repeat: Callable[[], Any], gradients: Any) -> None:
        if threading.get_ident() == self._thread and current_mode() is not Mode.STAGED:
            hearers = [] if self._spans_processes(gradients) else self._hearers["examine_pullback"]
            self._count(
                [self._in_budget(o, o.examine_pullback, repeat, gradients) for o in hearers]
            )

    def _count(self, finished: list[bool]) -> None:
        self._calls += bool(finished)
        self._skipped += not all(finished)

    def _in_budget(self, observer: Observer, work: Callable[..., None], *args: object) -> bool:
        """False if there was no time for all of the work."""
        start, spent = time.monotonic(), self._spent.get(observer, 0.0)
        own_time = start - self._started - sum(self._spent.values())
        left = _ALLOWANCE_SECONDS + _SHARE * own_time - spent
        if left <= 0:
            return False
        try:
            with unobserved():
                work(*args, start + max(left, _ALLOWANCE_SECONDS))
        except CannotReplay as reason:
            return not isinstance(reason, OutOfTime)
        except Exception as fault:
            observer.guard(fault)
        finally:
            self._spent[observer] = spent + time.monotonic() - start
        return True

    def _safely(self, observer: Observer, work: Callable[..., object], *args: object) -> object:
        try:
            return work(*args)
        except Exception as fault:  # The program must run on, whatever becomes of us.
            observer.guard(fault)
            return None
