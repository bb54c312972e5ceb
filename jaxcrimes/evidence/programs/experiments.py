"""Finds out whether a suspect number matters, by putting others in its place.

The program that made it is replayed with the others, and so is each later one that takes what
came out differently. It matters if the difference reaches a result: an array that Python takes the
numbers out of, or that nothing more is computed from. A mask, wherever it is, ends the difference.
"""

from __future__ import annotations

import collections
import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.contents import holds_numbers
from jaxcrimes.evidence.programs.copies import is_deleted, with_numbers
from jaxcrimes.evidence.programs.interpreter import Operation, Site
from jaxcrimes.evidence.programs.replay import (
    CannotReplay,
    Plan,
    ProgramRun,
    Replay,
    Value,
)

# Given an operation, says which elements of its result are suspect; None if there are none.
Suspects = Callable[[Operation[Value]], Any]
_MOST_TRIES = 3
# A difference that lasts through so many programs is taken to matter.
_MOST_PROGRAMS = 40


@dataclass(eq=False)
class _Trial:
    """`others` has, by the id of each array that would differ, what it would be."""

    key: Hashable
    event: object
    others: dict[int, tuple[weakref.ref[jax.Array], np.ndarray]] = field(default_factory=dict)
    unused: int = 0
    used: set[int] = field(default_factory=set)
    programs: int = 0

    def other(self, array: object) -> Any:
        known = self.others.get(id(array))
        return known[1] if known and known[0]() is array else array


class Experiments:
    """`report` gets each event whose suspect matters. Where a replay is impossible, it does."""

    def __init__(self, report: Callable[[object], None]) -> None:
        self._report = report
        self._trials: list[_Trial] = []
        self._tries: collections.Counter[Hashable] = collections.Counter()
        self._guilty: set[Hashable] = set()
        # For a site whose result is finite only in 64 bits: what finds out where the two parted.
        self.partings: dict[CallSite, Callable[[], Any]] = {}

    def is_settled(self, key: Hashable) -> bool:
        """Whether the suspect was found to matter, or has been tried often enough."""
        return key in self._guilty or self._tries[key] >= _MOST_TRIES

    def begin(
        self, key: Hashable, event: object, run: ProgramRun, suspects: Suspects, deadline: float
    ) -> None:
        self._tries[key] += 1
        # One way alone could go unnoticed, as a larger number does in a minimum.
        for direction in (1, -1):

            def alter(
                operation: Operation[Value], outputs: Any, direction: int = direction
            ) -> None:
                if (where := suspects(operation)) is not None:
                    if not holds_numbers(outputs[0]):
                        raise CannotReplay
                    outputs[0] = np.where(
                        where, _unlike(np.asarray(outputs[0]), direction), outputs[0]
                    )

            self._trials.append(trial := _Trial(key, event))
            self._try(trial, run, alter, deadline)

    @property
    def are_running(self) -> bool:
        return bool(self._trials)

    def must_follow(self, inputs: Sequence[Any]) -> bool:
        """Whether a call takes an array that would differ, in a trial that has not yet run long."""
        young = (trial for trial in self._trials if trial.programs <= _MOST_PROGRAMS)
        return any(trial.other(each) is not each for trial in young for each in inputs)

    def follow(self, run: ProgramRun, deadline: float) -> None:
        for trial in list(self._trials):
            if taken := {id(array) for array in run.arrays if trial.other(array) is not array}:
                trial.unused -= len(taken - trial.used)
                trial.used |= taken
                self._try(trial, run, None, deadline)

    def note_result(self, array: object) -> None:
        for trial in list(self._trials):
            if trial.other(array) is not array:
                self._convict(trial)

    def finish(self) -> None:
        for trial in list(self._trials):
            if trial.unused:
                self._convict(trial)

    def _try(self, trial: _Trial, run: ProgramRun, alter: Any, deadline: float) -> None:
        results, trial.programs = jax.tree.leaves(run.result), trial.programs + 1
        try:
            plain = _replayed(run, run.arrays, None, deadline)
            altered = _replayed(run, list(map(trial.other, run.arrays)), alter, deadline)
        except CannotReplay:
            return self._convict(trial)
        differences = [(at, d) for at, d in enumerate(map(_difference, plain, altered)) if d.any()]
        if differences and (trial.programs > _MOST_PROGRAMS or len(results) != len(plain)):
            return self._convict(trial)
        for at, differs in differences:
            if not isinstance(real := results[at], jax.Array) or not holds_numbers(real):
                return self._convict(trial)
            if trial.other(real) is real:
                # The rest is the real result's, as a replay may round differently.
                trial.others[id(real)] = weakref.ref(real), np.where(differs, altered[at], real)
                trial.used.discard(id(real))
                trial.unused += 1
        if not any(array() is not None for array, _ in trial.others.values()) and not trial.unused:
            self._trials = [each for each in self._trials if each is not trial]

    def _convict(self, trial: _Trial) -> None:
        self._trials = [each for each in self._trials if each.key != trial.key]
        if trial.key not in self._guilty:
            self._guilty.add(trial.key)
            self._report(trial.event)


def _replayed(run: ProgramRun, arrays: Sequence[Any], visit: Any, deadline: float) -> list[Any]:
    constants, inputs = run.as_values(list(map(_or_stand_in, arrays)))
    replay = Replay(Plan(), visit, deadline)
    return [value.array for value in replay.run(run.jaxpr, inputs, Site(), None, constants)]


def _or_stand_in(array: Any) -> Any:
    """Ones for a donated array that has no copy. They too show where a difference goes."""
    is_gone = is_deleted(array := with_numbers(array)) and holds_numbers(array)
    return np.ones(array.shape, array.dtype) if is_gone else array


def _unlike(array: np.ndarray, direction: int) -> np.ndarray:
    if array.dtype == bool:
        return ~array
    with np.errstate(all="ignore"):
        numbers = np.nan_to_num(array.astype(complex if array.dtype.kind == "c" else float))
        altered = numbers + direction * (2 * np.abs(numbers) + 7)
        # Integers wrap round by way of the widest, where a direct cast would saturate.
        widest = np.int64 if array.dtype.kind in "iu" else altered.dtype
        return altered.astype(widest).astype(array.dtype)


def _difference(one: Any, other: Any) -> np.ndarray:
    if not holds_numbers(one):
        return np.asarray(one != other)
    one, other = np.asarray(one), np.asarray(other)
    return (one != other) & ((one == one) | (other == other))
