"""Keeps a 64-bit twin of each small result, and reports one that is shown far from its twin."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.conversions import TO_NUMBERS, TO_TEXT
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import unobserved
from jaxcrimes.diagnosis.observers.nans.handling import goes_to_numpy
from jaxcrimes.diagnosis.observers.nans.search import health
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.diagnosis.observers.precision.parting import (
    MATERIAL,
    Lanes,
    Parting,
    find_partings,
    replayed,
)
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.copies import with_numbers
from jaxcrimes.evidence.programs.replay import CannotReplay, ProgramRun, Value, Visit, array_of
from jaxcrimes.evidence.programs.wide import WideReplay, can_be_widened, shaken, widened

# Of a loop's calls these are widened, and later ones only if they look wrong.
_FIRST_CALLS = 2
# A replay is given up after so many operations: more if a result is zero or not finite.
_MOST, _MOST_IF_WRONG = 2000, 30_000
_MOST_SEARCHES = 16
_MOST_BYTES = 2**23


@dataclass(frozen=True)
class WrongResult:
    """A result has `narrow` where 64 bits give `wide`, because of the `parting`."""

    parting: Parting
    narrow: float
    wide: float
    made_at: Stack


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with np.errstate(all="ignore"), jax.debug_nans(False), jax.debug_infs(False):
        yield


class Precision(Observer):
    def prepare(self) -> None:
        self._can_be_widened = functools.lru_cache(256)(can_be_widened)
        self._twins: dict[int, tuple[weakref.ref[jax.Array], Lanes, Stack]] = {}
        self._too_long: weakref.WeakSet[AnyJaxpr] = weakref.WeakSet()
        self._searched: set[Stack] = set()
        self._bytes = 0

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return self._can_be_widened(jaxpr) and jaxpr not in self._too_long

    def examine(self, run: ProgramRun, deadline: float) -> None:
        body, site = opened(run.jaxpr), run.start
        types = [type_of(each).dtype for each in (*body.constvars, *body.invars)]
        if site.backward or (len(run.outputs), len(types)) != (len(body.outvars), len(run.arrays)):
            return
        narrow = [np.array(with_numbers(each)) for each in run.outputs]
        looks_wrong = any(health(a) or (a.dtype.kind not in "biu" and not a.any()) for a in narrow)
        twins = list(map(self._lanes_of, run.arrays))
        is_parted = any(each and each.find_parting for each in twins)
        if run.number > _FIRST_CALLS and not (looks_wrong or is_parted):
            return
        with _quietly():
            given = [
                t or _root(a, kind) for t, a, kind in zip(twins, run.arrays, types, strict=True)
            ]
            plain = WideReplay(_stop_after(_MOST_IF_WRONG if looks_wrong else _MOST), deadline)
            try:
                wide = replayed(plain, run.jaxpr, [each.wide for each in given], site)
            except CannotReplay:
                self._too_long.add(run.jaxpr)
                raise
            shaking = WideReplay(None, deadline, shakes=True)
            moved = replayed(shaking, run.jaxpr, [each.shaken for each in given], site)
            search = functools.cache(functools.partial(_search, run.jaxpr, given, site))
            for at, array in enumerate(run.outputs):
                lanes = Lanes(narrow[at], wide[at].array, moved[at].array)
                if lanes.narrow.shape == lanes.wide.shape and isinstance(array, jax.Array):
                    self._keep(run, array, lanes, functools.partial(lambda at: search()[at], at))

    def on_conversion(self, array: jax.Array, method: str) -> None:
        if (twin := self._twins.get(id(array))) and (method in TO_TEXT or method in TO_NUMBERS):
            with unobserved(), _quietly():
                self._judge(*twin[1:])

    def _lanes_of(self, array: object) -> Lanes | None:
        twin = self._twins.get(id(array))
        return twin[1] if twin else None

    def _keep(self, run: ProgramRun, array: jax.Array, lanes: Lanes, find: Any) -> None:
        if lanes.error.any():
            lanes = dataclasses.replace(lanes, find_parting=find)
            if np.isinf(lanes.error).any():
                self.experiments.partings.setdefault(run.site, find)
            if lanes.share > MATERIAL and (run.is_final or goes_to_numpy(run.site.stack)):
                self._judge(lanes, run.site.stack)
        key, twins = id(array), self._twins
        twins[key] = weakref.ref(array, lambda _: twins.pop(key, None)), lanes, run.site.stack
        self._bytes += 4 * lanes.wide.nbytes + 1000
        if self._bytes > _MOST_BYTES:
            self._forget_the_oldest()

    def _forget_the_oldest(self) -> None:
        self._bytes = 0
        for key, (_, lanes, _) in reversed(list(self._twins.items())):
            if self._bytes > _MOST_BYTES / 2:
                self._twins.pop(key, None)
            else:
                self._bytes += 4 * lanes.wide.nbytes + 1000

    def _judge(self, lanes: Lanes, stack: Stack) -> None:
        """A NaN or an infinity is for the observer of those, which asks for its parting."""
        is_open = stack not in self._searched and len(self._searched) < _MOST_SEARCHES
        if not (is_open and lanes.find_parting):
            return
        if MATERIAL < lanes.share < np.inf and lanes.wide.dtype != bool:
            self._searched.add(stack)
            if (parting := lanes.find_parting()) and parting.stack:
                at = lanes.error.argmax()
                narrow, wide = (float(np.real(a.flat[at])) for a in (lanes.narrow, lanes.wide))
                self.report(WrongResult(parting, narrow, wide, stack))


def _stop_after(most: int) -> Visit:
    count = itertools.count()

    def visit(*_: object) -> None:
        if next(count) > most:
            raise CannotReplay

    return visit


def _root(value: Any, dtype: Any) -> Lanes:
    """For a value with no twin. A Python number is taken to be exact."""
    wide = widened(array_of(Value(with_numbers(value))), dtype)
    is_exact = isinstance(value, int | float | complex)
    return Lanes(wide.astype(dtype), wide, wide if is_exact else shaken(wide, dtype))


def _search(jaxpr: AnyJaxpr, given: list[Lanes], site: Any) -> list[Parting | None]:
    try:
        with _quietly():
            return find_partings(jaxpr, given, site)
    except (CannotReplay, RecursionError):
        return [None] * len(opened(jaxpr).outvars)
