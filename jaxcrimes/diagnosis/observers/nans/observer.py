"""Watches every result for NaNs and infinities, and has a call followed only if it made one."""

from __future__ import annotations

import contextlib
import dataclasses
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import jax

from jaxcrimes._jax_compat.conversions import WAITING
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import unobserved
from jaxcrimes.diagnosis.observers.nans.backlog import Backlog
from jaxcrimes.diagnosis.observers.nans.follower import Cause, NanFollower
from jaxcrimes.diagnosis.observers.nans.saving import named_inputs, save
from jaxcrimes.diagnosis.observers.nans.search import BadCall, Health, NanCause, health, is_float
from jaxcrimes.diagnosis.observers.observer import Gap, Observer, SkippedCall
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.replay import CannotReplay, ProgramRun
from jaxcrimes.evidence.programs.spanning import can_be_read

_CATCH_UP_SECONDS = 20
# A NaN of unknown origin that is shown has the latest calls followed, this many times.
_MOST_INSISTING = 32


def _jax_stops_at_nans() -> bool:
    """It would then stop a replay too."""
    return bool(jax.debug_nans.value or jax.debug_infs.value)


class Nans(Observer):
    """It reports when the run ends, or once a loop's state is spoiled: until then a later line may
    deal with a NaN.
    """

    def prepare(self) -> None:
        self._follower, self._backlog = NanFollower(self._on_new), Backlog()
        # For each site that gives floats, the worst that each of its results has been.
        self._worst: weakref.WeakKeyDictionary[CallSite, dict[int, Health]]
        self._worst = weakref.WeakKeyDictionary()
        self._first: dict[Cause, tuple[CallSite, int, dict[str, Any]]] = {}
        self._insisted = 0

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        yield
        with unobserved():
            self._catch_up(at_end=True)
            self._report(self._follower.at_the_end())

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        body = opened(jaxpr)
        types = (variable.aval for variable in (*body.invars, *body.outvars))
        return any(is_float(getattr(each, "dtype", None)) for each in types)

    def examine(self, run: ProgramRun, deadline: float) -> None:
        if _jax_stops_at_nans():
            return
        states = tuple(map(health, run.outputs))
        is_worse = any(self._is_worse(run.site, *each) for each in enumerate(states))
        self._catch_up(insists=is_worse)
        self._follow(run, states, deadline)
        # Only here do we hold no earlier result, which would pass for one that the program keeps.
        self._report(self._follower.certain_now())

    def examine_pullback(self, repeat: Callable[[], Any], gradients: Any, deadline: float) -> None:
        if not _jax_stops_at_nans():
            self._follower.follow_pullback(repeat, gradients)

    def on_skipped(self, call: SkippedCall) -> None:
        if self._backlog.add(call):
            with unobserved():
                self._catch_up()

    def on_conversion(self, array: jax.Array, method: str) -> None:
        may_insist = bool(self._backlog.calls) and self._insisted < _MOST_INSISTING
        if method == WAITING or not (may_insist or self._follower.notes) or not can_be_read(array):
            return
        with unobserved():
            if not health(array):
                return
            insists = may_insist and not self._follower.note_of(array)
            self._insisted += insists
            self._catch_up(insists=insists)
            self._follower.note_conversion(array, method)
            if not self._follower.bad_derivatives:
                self._report(self._follower.certain_now())

    def _is_worse(self, site: CallSite, position: int, state: Health) -> bool:
        return bool(state) and state > self._worst.get(site, {}).get(position, Health.FINITE)

    def _follow(self, run: ProgramRun, states: tuple[Health, ...], deadline: float) -> None:
        if any(is_float(getattr(each, "dtype", None)) for each in run.outputs):
            worst = self._worst.setdefault(run.site, {})
            worst |= {at: max(s, worst.get(at, s)) for at, s in enumerate(states) if s}
        self._follower.follow(run, states, deadline)

    def _catch_up(self, insists: bool = False, at_end: bool = False) -> None:
        """Go through the skipped calls, if their results are worse than their sites' have been."""
        backlog = self._backlog
        if not backlog.calls:
            return
        try:
            ends = [] if insists or _jax_stops_at_nans() else list(backlog.spoiled(self._worst))
            is_new = insists or any(at_end or self._is_worse(*each) for each in ends)
            if is_new or self._follower.notes:
                self._go_through(is_new)
        except jax.errors.JaxRuntimeError:
            pass  # A call has failed, which is the program's to meet.
        finally:
            backlog.clear()

    def _go_through(self, is_new: bool) -> None:
        follower, deadline = self._follower, time.monotonic() + _CATCH_UP_SECONDS
        for count, call in enumerate(self._backlog.calls, 1):
            notes = tuple(map(follower.note_of, call.inputs))
            is_routine = not is_new or any(note and note.cause.nan for note in notes)
            if is_routine and (not any(notes) or follower.follow_as_before(call, notes)):
                continue
            try:
                self._backlog.restore(count, deadline)
                states = tuple(map(health, call.outputs))
                if any(states) or any(notes):
                    self._follow(call.as_run(), states, deadline)
            except CannotReplay as reason:
                last = next(c for c in reversed(self._backlog.calls) if c.site is call.site)
                what = f"A NaN or infinity from call {last.number} or before was not traced"
                if is_new:
                    self.report(Gap(call.site.stack, what, reason, is_nan=True))
                return

    def _on_new(self, cause: Cause, run: ProgramRun) -> None:
        if cause not in self._first:
            self._first[cause] = run.site, run.number, named_inputs(run) if self.inputs_file else {}

    def _report(self, causes: list[Cause]) -> None:
        for cause in causes:
            site, number, inputs = self._first.get(cause, (None, 0, {}))
            saved_in = ""
            if inputs and self.inputs_file:
                saved_in, self.inputs_file = save(inputs, self.inputs_file), None
            call = BadCall(site.stack, number, saved_in) if site else None
            if isinstance(cause, NanCause) and site in self.experiments.partings:
                cause = dataclasses.replace(cause, parting=self.experiments.partings[site]())
            self.report(dataclasses.replace(cause, call=call))
