"""Follows each NaN from the program that made it, to see whether it reaches a result."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import gc
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.conversions import TO_TEXT, WAITING
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import in_backward_pass
from jaxcrimes.diagnosis.observers.nans.gradients import BadDerivative, DerivativeSearch
from jaxcrimes.diagnosis.observers.nans.handling import goes_to_numpy, is_handled_in_python
from jaxcrimes.diagnosis.observers.nans.search import (
    Health,
    NanCause,
    NanSearch,
    Note,
    health,
    is_float,
)
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.evidence.programs.contents import BACKWARD, contents
from jaxcrimes.evidence.programs.interpreter import Site
from jaxcrimes.evidence.programs.replay import ProgramRun, Value, as_inputs

_SEARCH_SECONDS = 20
_MOST_SEARCHES = 2000


def _jax_stops_at_nans() -> bool:
    """It would then stop a replay too."""
    return bool(jax.debug_nans.value or jax.debug_infs.value)


class Nans(Observer):
    """It reports when the run ends, since a later line may yet deal with a NaN."""

    def prepare(self) -> None:
        self._bad_derivatives: list[BadDerivative] = []
        self._derivatives = DerivativeSearch(self._bad_derivatives.append)
        self._notes: dict[int, tuple[weakref.ref[jax.Array], Note]] = {}
        self._searched: dict[Hashable, list[Note | None]] = {}
        # True for a NaN that was shown or returned, False for one that Python only took over.
        self._reached: dict[Note, bool] = {}
        self._masked: set[NanCause] = set()
        self._tested: set[NanCause] = set()
        self._left_out: set[NanCause] = set()
        # The lines at which an array with each NaN came out of JAX.
        self._stacks: dict[NanCause, set[Stack]] = collections.defaultdict(set)
        self._has_missing_data = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        yield
        if self._notes:
            gc.collect()
        for _, note in list(self._notes.values()):
            if note.cause.nan and note.cause not in self._left_out:
                self._reached.setdefault(note, True)
        self._report_all()

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        body = opened(jaxpr)
        types = (variable.aval for variable in (*body.invars, *body.outvars))
        return any(is_float(getattr(each, "dtype", None)) for each in types)

    def examine(self, run: ProgramRun, deadline: float) -> None:
        outputs = jax.tree.leaves(run.result)
        states = tuple(map(health, outputs))
        if not (any(states) or self._notes or run.is_final) or _jax_stops_at_nans():
            return
        given = run.arrays
        notes = tuple(map(self._note_of, given))
        # The compiler may turn NaN times False into 0, which hides a mistake from this one run.
        may_hide = run.is_final and Health.NAN in map(health, given)
        if not (any(states) or may_hide or any(note and note.cause.nan for note in notes)):
            return
        stack, is_nan = live_stack(), Health.NAN in states
        if is_nan and BACKWARD in contents(run.jaxpr):
            self._derivatives.in_program(run)
        key = run.jaxpr, stack, notes, states, tuple(map(health, given))
        if key not in self._searched and len(self._searched) < _MOST_SEARCHES:
            self._searched[key] = []  # Stays so if the replay fails.
            limit = time.monotonic() + _SEARCH_SECONDS if is_nan else deadline
            self._searched[key] = self._search(run, notes, stack, limit)
        for array, state, note in zip(outputs, states, self._searched.get(key, ()), strict=False):
            if (
                note
                and isinstance(array, jax.Array)
                and (state is Health.NAN) == bool(note.cause.nan)
            ):
                self._remember(array, note)

    def examine_pullback(self, repeat: Callable[[], Any], gradients: Any, deadline: float) -> None:
        if not _jax_stops_at_nans():
            self._derivatives.in_pullback(repeat, gradients)

    def _search(
        self, run: ProgramRun, given: tuple[Note | None, ...], stack: Stack, deadline: float
    ) -> list[Note | None]:
        search, site = NanSearch(run, self._note_of, deadline), Site(stack, in_backward_pass())
        inputs = [Value(v.array, self._note_of(v.array)) for v in as_inputs(run.jaxpr, run.inputs)]
        outputs = search.run(run.jaxpr, inputs, site)
        # A library may return other arrays than its program's, and then they cannot be paired.
        if len(outputs) != len(jax.tree.leaves(run.result)):
            return []
        notes = [value.note if health(value.array) else None for value in outputs]
        kept = {note.cause for note in notes if note}
        gone = {note.cause for note in given if note and note.cause.nan} - kept
        self._masked |= search.masked - kept
        if any(is_float(getattr(value.array, "dtype", None)) for value in outputs):
            self._masked |= gone & self._tested
        if all(getattr(value.array, "dtype", None) != "int32" for value in outputs):
            self._left_out |= gone  # An `argmax` of NaN is as wrong as the NaN.
        self._tested |= search.tested
        arrays = (value.array for value in inputs if not value.note and np.size(value.array) > 1)
        has_gaps = Health.NAN in map(health, [*getattr(run.jaxpr, "consts", ()), *arrays])
        self._has_missing_data |= has_gaps or search.chose_given_nan
        for cause in kept:
            self._stacks[cause].add(stack)
        for note, real in zip(notes, jax.tree.leaves(run.result), strict=True):
            if note and note.cause.nan and run.is_final:
                cause = dataclasses.replace(note.cause, is_hidden=health(real) is not Health.NAN)
                self._reached[dataclasses.replace(note, cause=cause)] = True
            elif note and note.cause.nan and goes_to_numpy(stack):
                self._reached.setdefault(note, False)
        # To ask whether there is a NaN, and do no more, is to have seen one in a result.
        self._reached |= {n: True for n in given if n and n.cause in search.tested - kept}
        return notes

    def _remember(self, array: jax.Array, note: Note) -> None:
        key, notes = id(array), self._notes
        notes[key] = weakref.ref(array, lambda _: notes.pop(key, None)), note

    def _note_of(self, array: object) -> Note | None:
        known = self._notes.get(id(array))
        return known[1] if known else None

    def on_conversion(self, array: jax.Array, method: str) -> None:
        if (note := self._note_of(array)) and note.cause.nan and method != WAITING:
            self._reached[note] = self._reached.get(note, False) or method in TO_TEXT

    def _report_all(self) -> None:
        """A NaN that the value has too is the forward pass's doing, and not the derivative's."""
        guilty = [note for note, shown in self._reached.items() if self._is_mistake(note, shown)]
        in_values = [note.cause for note in guilty if not note.through_gradient]
        explained = {cause.nan.stack[-1] for cause in in_values if cause.nan}
        derivatives = [each for each in self._bad_derivatives if each.stack[-1] not in explained]
        in_gradients = [] if derivatives else [note.cause for note in guilty]
        for event in dict.fromkeys([*in_values, *derivatives, *in_gradients]):
            self.report(event)

    def _is_mistake(self, note: Note, was_shown: bool) -> bool:
        step = note.cause.nan
        if step is None or note.cause in self._masked:
            return False
        # Among data with gaps, an average of nothing is one more gap.
        if self._has_missing_data and step.operation == "div" and step.operands == (0, 0):
            return False
        return not any(is_handled_in_python(stack, was_shown) for stack in self._stacks[note.cause])
