"""Hears what JAX does, and passes it to the observers: a new call whole, a repeated one cheaply."""

from __future__ import annotations

import collections
import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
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
    in_backward_pass,
    is_unobserved,
    missing_for_deep_runs,
    undecorated,
    unobserved,
)
from jaxcrimes.diagnosis.observers.observer import (
    JitCall,
    Observer,
    SkippedCall,
    is_real,
)
from jaxcrimes.diagnosis.watching.group import ObserverGroup, safely
from jaxcrimes.diagnosis.watching.jit_programs import JittedFunctions
from jaxcrimes.diagnosis.watching.sampling import Sampler
from jaxcrimes.evidence.programs.call_sites import CallSite, CallSites
from jaxcrimes.evidence.programs.copies import (
    copy_if_donatable,
    drop_used_copies,
    expect_donation,
    is_deleted,
)
from jaxcrimes.evidence.programs.replay import CannotReplay, OutOfTime, ProgramRun
from jaxcrimes.evidence.programs.spanning import SpanningRun, spans_processes
from jaxcrimes.records import Coverage
from jaxcrimes.shape_tracker import JaxShapeTracker

# How many of a loop's latest calls are kept, and how many bytes each may hold.
_LONGEST_PASS, _LARGEST_LATE_CALL = 32, 2**17
# These may run no call of their own, or change what the later operations mean.
_ALWAYS_HEARD = frozenset(
    {"stage", "convert_element_type", "device_put", "random_seed", "random_clone"}
    | {"jit", "scan", "while"}
)
_flatten = jax.tree_util.default_registry.flatten


def _code_of(function: object) -> object:
    return getattr(function, "__code__", None)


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
        self._note_fault = note_fault
        self._observers = ObserverGroup(report, note_fault, tracker, kinds)
        self._experiments, self._tell = self._observers.experiments, self._observers.tell
        self._functions, self._sites, self._sampler = JittedFunctions(), CallSites(), Sampler()
        self._latest: collections.deque[SkippedCall] = collections.deque(maxlen=_LONGEST_PASS)
        self._calls = self._skipped = self._left_out = self._spanning = 0
        self._is_one_call = self._is_skipping = False
        self._undo = contextlib.ExitStack()
        self._thread = threading.get_ident()

    def carry_on_from(self, earlier: Watch, starts_again: bool) -> None:
        """Take over what a watch that has stopped knew of the compiled functions."""
        self._functions = earlier._functions
        for observer, before in zip(self._observers.all, earlier._observers.all, strict=True):
            observer.carry_on_from(before, starts_again)

    def save_inputs_to(self, file: Path) -> None:
        for observer in self._observers.all:
            observer.inputs_file = file

    def start(self) -> None:
        for observer in self._observers.all:
            safely(observer, lambda o=observer: self._undo.enter_context(o.watching()))
        self._undo.enter_context(hearing_pullbacks(self._on_pullback))
        self._undo.enter_context(hearing_conversions(self._on_conversion))
        if hears_operations():
            hooks.add_listener(self, is_first=True)
            self._undo.callback(hooks.remove_listener, self)

    def stop(self) -> Coverage:
        try:
            self._examine_last_pass()
        except Exception as fault:
            self._note_fault("looking into the last calls", fault)
        try:
            self._undo.close()
        except Exception as fault:
            self._note_fault("ending the watch", fault)
        return Coverage(
            self._calls + self._left_out,
            self._skipped + self._left_out,
            missing_for_deep_runs(),
            self._spanning,
            tuple(self._observers.gaps.values()),
            is_sampled=self._observers.lacked_time or self._left_out > 0,
        )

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

    def on_fault(self, error: Exception) -> None:
        self._note_fault("hearing JAX", error)

    def before_donation(self, arrays: list[Any]) -> None:
        if is_real(arrays):
            with unobserved():
                expect_donation(arrays)

    def on_primitive(
        self, caller: FrameType, primitive: Primitive, args: tuple, params: dict, result: Any
    ) -> bool:
        name = primitive.name
        # An eager operation follows the call that computed it, in or out of the sample.
        if self._is_skipping and name not in _ALWAYS_HEARD and is_real(result):
            return True
        self._tell("on_primitive", name, args, result)
        if name in ("scan", "while"):
            self._tell("on_loop", name, args, params)
        if name == "jit" and is_real(args, result):
            # This is how a jitted function runs under an eager `grad` or `vmap`.
            jaxpr, inputs = params["jaxpr"], list(args)
            site = self._sites.at(caller, id(jaxpr))
            site.calls += 1
            if (is_new := self._sampler.is_new(site, jaxpr)) or self._is_sampled(inputs):
                with self._looking(is_new):
                    self._examine(ProgramRun(jaxpr, inputs.copy, result, site, site.calls))
            elif site.is_watched:
                self._skip(SkippedCall(site, site.calls, (inputs,), list(result), lambda _: jaxpr))
        return False

    def on_jit_call(
        self,
        caller: FrameType,
        function: Any,
        args: tuple,
        kwargs: dict,
        result: Any,
        jaxpr: AnyJaxpr | None,
    ) -> bool:
        is_cold = jaxpr is not None
        if is_cold and current_mode() is Mode.STAGED:
            self._tell("on_jit_call", JitCall(function, args, kwargs, result, is_cold, jaxpr))
            return False
        function = function if is_cold else undecorated(function)
        known = self._functions.known.get(id(function))
        # JAX makes some of its own functions anew for each call.
        site = self._sites.at(caller, id(function if known or is_cold else _code_of(function)))
        site.calls += 1
        is_new = (is_cold or site.calls <= site.last_new) and self._sampler.is_new(site, jaxpr)
        if is_cold and (is_new or not known):
            known = self._functions.add(function)
        arguments = known.flatten(args, kwargs) if known else ([], None, None)
        if not (is_new or self._is_sampled(arguments[0])):
            self._is_skipping = True
            for observer in self._observers.hearing["on_repeat"]:
                if observer.hears_repeats:
                    safely(observer, observer.on_repeat, site, result)
            if known and site.is_watched and (not is_cold or is_real(result)):
                outputs = _flatten(result)[0]
                self._skip(SkippedCall(site, site.calls, arguments, outputs, known.jaxpr_for))
            return True
        with self._looking(is_new):
            if known and is_cold:
                known.remember(arguments, jaxpr)
            elif known:
                self._functions.note_use(known)
                jaxpr = known.jaxpr_for(arguments)
            self._tell("on_jit_call", JitCall(function, args, kwargs, result, is_cold, jaxpr, site))
            # An eager `shard_map` has tracers of its own, and every call on them is cold.
            is_run = current_mode() is Mode.EAGER and (not is_cold or is_real(result))
            if known and jaxpr is not None and is_run:
                self._examine(ProgramRun(jaxpr, arguments[0].copy, result, site, site.calls))
        return False

    def _is_sampled(self, inputs: list[Any]) -> bool:
        experiments = self._experiments
        return time.monotonic() >= self._sampler.next_look or (
            experiments.are_running and experiments.must_follow(inputs)
        )

    def _skip(self, call: SkippedCall) -> None:
        if call.site.spans_processes:
            self._spanning += 1
            return
        self._left_out += 1
        if call.site.size <= _LARGEST_LATE_CALL:
            self._latest.append(call)
        else:
            self._latest.clear()
        self._tell("on_skipped", call)

    @contextlib.contextmanager
    def _looking(self, is_new: bool) -> Iterator[None]:
        start, self._is_skipping = time.monotonic(), False
        has_skipped = self._examine_last_pass()
        middle = time.monotonic()
        yield
        if has_skipped or not is_new:
            self._sampler.charge((middle if is_new else time.monotonic()) - start)

    def _examine_last_pass(self) -> bool:
        """A loop that goes one too far does so in its last pass. False if there is none."""
        last_pass: dict[CallSite, SkippedCall] = {}
        while self._latest and self._latest[-1].site not in last_pass:
            call = self._latest.pop()
            last_pass[call.site] = call
        self._latest.clear()
        for call in reversed(last_pass.values()):
            with contextlib.suppress(CannotReplay, jax.errors.JaxRuntimeError):
                run = call.as_run()
                if not any(map(is_deleted, run.inputs)):
                    for observer in self._observers.wanting(run.jaxpr):
                        if observer.examines_late:
                            self._observers.in_time(observer, observer.examine, run)
        return bool(last_pass)

    def _examine(self, run: ProgramRun) -> None:
        site = run.site
        if self._spans_processes(run.outputs or run.inputs):
            run, site.spans_processes = SpanningRun.of(run), True
        run.is_final = self._is_one_call
        # The wait is the program's own time, and no observer's. A failure is the program's to meet.
        try:
            with unobserved():
                jax.block_until_ready(run.result)
        except jax.errors.JaxRuntimeError:
            return
        site.is_backward, observers = in_backward_pass(), self._observers.wanting(run.jaxpr)
        site.is_watched = True
        self._sampler.measure(run)
        self._count([self._observers.examine(each, run) for each in observers])
        drop_used_copies(run.find_inputs())
        with unobserved():
            copy_if_donatable(run.outputs)

    def _spans_processes(self, arrays: object) -> bool:
        """Counts such a call, since no observer may replay it or wait for it."""
        spans = spans_processes(arrays)
        self._spanning += spans
        return spans

    def _on_conversion(self, array: jax.Array, method: str) -> None:
        if threading.get_ident() == self._thread and not is_unobserved():
            self._tell("on_conversion", array, method)

    def _on_pullback(self, repeat: Callable[[], Any], gradients: Any) -> None:
        if threading.get_ident() == self._thread and current_mode() is not Mode.STAGED:
            group = self._observers
            hearers = [] if self._spans_processes(gradients) else group.hearing["examine_pullback"]
            reasons = [group.in_time(o, o.examine_pullback, repeat, gradients) for o in hearers]
            self._count([not isinstance(reason, OutOfTime) for reason in reasons])

    def _count(self, finished: list[bool]) -> None:
        self._calls += bool(finished)
        self._skipped += not all(finished)
