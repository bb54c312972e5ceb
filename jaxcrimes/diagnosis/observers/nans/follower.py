"""Follows each NaN and infinity from the program that made it, to see if it reaches a result."""

from __future__ import annotations

import collections
import dataclasses
import gc
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.conversions import TO_NUMBERS, TO_TEXT
from jaxcrimes.diagnosis.observers.nans.gradients import BadDerivative, DerivativeSearch
from jaxcrimes.diagnosis.observers.nans.handling import (
    goes_to_numpy,
    is_handled_in_python,
    is_printed,
)
from jaxcrimes.diagnosis.observers.nans.search import (
    Health,
    NanCause,
    NanSearch,
    Note,
    Step,
    health,
    is_float,
)
from jaxcrimes.diagnosis.observers.observer import SkippedCall
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.evidence.programs.contents import BACKWARD, contents
from jaxcrimes.evidence.programs.copies import is_deleted
from jaxcrimes.evidence.programs.replay import ProgramRun, Value, as_inputs

Cause = NanCause | BadDerivative
Notes = tuple[Note | None, ...]
_SEARCH_SECONDS = 20
_MOST_SEARCHES = 2000
# A NaN that goes in and out of one call so many times has spoiled a loop's state.
_CARRIED = 3


class NanFollower:
    """`on_new` hears of each cause, with the run that it is first found in."""

    def __init__(self, on_new: Callable[[Cause, ProgramRun], None]) -> None:
        self._on_new = on_new
        self._derivatives = DerivativeSearch()
        self.bad_derivatives: list[BadDerivative] = []
        self.notes: dict[int, tuple[weakref.ref[jax.Array], Note]] = {}
        self._searched: dict[Hashable, list[Note | None]] = {}
        # The notes that came out of a site, by the ids of those that went in.
        self._passed_on: dict[Hashable, tuple[Notes, list[Note | None]]] = {}
        self._carried: collections.Counter[object] = collections.Counter()
        # True for a NaN that was shown or returned, False for one that Python only took over.
        self._reached: dict[Note, bool] = {}
        self._shown_infinities: dict[NanCause, None] = {}
        # The infinities that have been reported with the NaN that they became.
        self._sources: set[Step | None] = set()
        self._masked: set[NanCause] = set()
        self._tested: set[NanCause] = set()
        self._left_out: set[NanCause] = set()
        # The lines at which an array with each NaN came out of JAX.
        self._stacks: dict[NanCause, set[Stack]] = collections.defaultdict(set)
        self._has_missing_data = False

    def follow(self, run: ProgramRun, states: tuple[Health, ...], deadline: float) -> None:
        """`states` are those of its outputs."""
        if not (any(states) or self.notes or run.is_final):
            return
        given = run.arrays
        notes = tuple(map(self.note_of, given))
        # The compiler may turn NaN times False into 0, which hides a mistake from this one run.
        may_hide = run.is_final and Health.NAN in map(health, given)
        if not (any(states) or may_hide or any(note and note.cause.nan for note in notes)):
            return
        is_nan, given_states = Health.NAN in states, tuple(map(health, given))
        self._carried[run.site] += is_nan and Health.NAN in given_states
        is_gradient = is_nan and BACKWARD in contents(run.jaxpr)
        if is_gradient and (derivative := self._derivatives.in_program(run)):
            self.bad_derivatives.append(derivative)
            self._on_new(derivative, run)
        key = run.jaxpr, run.site.stack, notes, states, given_states
        if key not in self._searched and len(self._searched) < _MOST_SEARCHES:
            self._searched[key] = []  # Stays so if the replay fails.
            limit = time.monotonic() + _SEARCH_SECONDS if is_nan else deadline
            self._searched[key] = self._search(run, notes, limit)
        fitting = [
            note if note and state and (state is Health.NAN) == bool(note.cause.nan) else None
            for state, note in zip(states, self._searched.get(key, ()), strict=False)
        ]
        self._remember(run.outputs, fitting)
        taken = notes[len(given) - len(run.inputs) :]
        if any(taken) and len(self._passed_on) < _MOST_SEARCHES:
            self._passed_on[run.site, *map(id, taken)] = taken, fitting

    def follow_pullback(self, repeat: Callable[[], Any], gradients: Any) -> None:
        if derivative := self._derivatives.in_pullback(repeat, gradients, live_stack()):
            self.bad_derivatives.append(derivative)

    def follow_as_before(self, call: SkippedCall, notes: Notes) -> bool:
        """Pass the notes on as the site's last call did with the same. False if there was none."""
        if (known := self._passed_on.get((call.site, *map(id, notes)))) is None:
            return False
        self._remember(call.outputs, known[1])
        self._carried[call.site] += any(note and note.cause.nan for note in known[1])
        return True

    def note_of(self, array: object) -> Note | None:
        known = self.notes.get(id(array))
        return known[1] if known else None

    def note_conversion(self, array: jax.Array, method: str) -> None:
        if (note := self.note_of(array)) is None or not (state := health(array)):
            return
        if note.cause.nan:
            if state is Health.NAN:
                self._reached[note] = self._reached.get(note, False) or method in TO_TEXT
        elif note.cause.source and note.cause not in self._shown_infinities:
            # A table of log-probabilities or of distances may well hold an infinity.
            is_suspect = note.cause.source.is_out_of_range or array.size == 1
            is_shown = method in TO_TEXT or (method in TO_NUMBERS and is_printed(live_stack()))
            if is_suspect and is_shown:
                self._shown_infinities[note.cause] = None

    def certain_now(self) -> list[Cause]:
        """The causes, if a NaN has spoiled a loop's state. They are followed no further."""
        shown = [note for note, was_shown in self._reached.items() if was_shown]
        if not (shown or self.bad_derivatives) or max(self._carried.values(), default=0) < _CARRIED:
            return []
        calls = {each.stack[-1] for each in self.bad_derivatives}
        alive = self._kept() if calls else ()
        kept = [note for note in alive if note.cause.nan and note.cause.nan.stack[-1] in calls]
        suspects = dict.fromkeys([*shown, *kept], True)
        if causes := self._guilty(suspects):
            done = {note.cause for note in suspects}
            self._masked |= done
            self._reached = {n: s for n, s in self._reached.items() if n.cause not in done}
            self._sources |= {cause.source for cause in done}
            self.bad_derivatives.clear()
            self._carried.clear()
            for key, (_, note) in list(self.notes.items()):
                if note.cause in done:
                    self.notes.pop(key, None)
        return causes

    def at_the_end(self) -> list[Cause]:
        causes = self._guilty(dict.fromkeys(self._kept(), True) | self._reached)
        sources = self._sources | {each.source for each in causes if isinstance(each, NanCause)}
        return [*causes, *(each for each in self._shown_infinities if each.source not in sources)]

    def _kept(self) -> Iterator[Note]:
        if self.notes:
            gc.collect()
        for array, note in list(self.notes.values()):
            is_open = note.cause.nan and note.cause not in self._left_out
            if is_open and (is_deleted(array()) or health(array()) is Health.NAN):
                yield note

    def _search(self, run: ProgramRun, given: Notes, deadline: float) -> list[Note | None]:
        search, stack = NanSearch(run, self.note_of, deadline), run.site.stack
        values = zip(as_inputs(run.jaxpr, run.inputs), run.inputs, strict=True)
        inputs = [Value(value.array, self.note_of(array)) for value, array in values]
        outputs = search.run(run.jaxpr, inputs, run.start)
        # A library may return other arrays than its program's, and then they cannot be paired.
        if len(outputs) != len(run.outputs):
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
            if cause not in self._stacks:
                self._on_new(cause, run)
            self._stacks[cause].add(stack)
        for note, real in zip(notes, run.outputs, strict=True):
            if note and note.cause.nan and run.is_final:
                cause = dataclasses.replace(note.cause, is_hidden=health(real) is not Health.NAN)
                self._reached[dataclasses.replace(note, cause=cause)] = True
            elif note and note.cause.nan and goes_to_numpy(stack):
                self._reached.setdefault(note, False)
            elif note and note.cause.source and note.cause.source.is_out_of_range:
                is_result = run.is_final or (goes_to_numpy(stack) and is_printed(stack))
                if is_result and not note.cause.nan:
                    self._shown_infinities[note.cause] = None
        # To ask whether there is a NaN, and do no more, is to have seen one in a result.
        self._reached |= {n: True for n in given if n and n.cause in search.tested - kept}
        return notes

    def _remember(self, arrays: list[Any], notes: list[Note | None]) -> None:
        known = self.notes
        for array, note in zip(arrays, notes, strict=False):
            if note and isinstance(array, jax.Array):
                key = id(array)
                known[key] = weakref.ref(array, lambda _, key=key: known.pop(key, None)), note  # type: ignore[misc]

    def _guilty(self, reached: dict[Note, bool]) -> list[Cause]:
        """A NaN that the value has too is the forward pass's doing, and not the derivative's."""
        guilty = [note for note, shown in reached.items() if self._is_mistake(note, shown)]
        in_values = [note.cause for note in guilty if not note.through_gradient]
        explained = {cause.nan.stack[-1] for cause in in_values if cause.nan}
        derivatives = [each for each in self.bad_derivatives if each.stack[-1] not in explained]
        in_gradients = [] if derivatives else [note.cause for note in guilty]
        return list(dict.fromkeys([*in_values, *derivatives, *in_gradients]))

    def _is_mistake(self, note: Note, was_shown: bool) -> bool:
        step = note.cause.nan
        if step is None or note.cause in self._masked:
            return False
        # Among data with gaps, an average of nothing is one more gap.
        if self._has_missing_data and step.operation == "div" and step.operands == (0, 0):
            return False
        return not any(is_handled_in_python(stack, was_shown) for stack in self._stacks[note.cause])
