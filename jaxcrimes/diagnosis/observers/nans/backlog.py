"""Keeps the latest calls that nobody looked into, to go back to the one that made a NaN."""

from __future__ import annotations

import collections
import contextlib
import functools
import time
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, evaluate, opened
from jaxcrimes.diagnosis.observers.nans.search import Health, health, is_float
from jaxcrimes.diagnosis.observers.observer import SkippedCall
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.copies import (
    copy_if_donatable,
    drop_used_copies,
    is_deleted,
    keep_copy,
    with_numbers,
)
from jaxcrimes.evidence.programs.replay import (
    Plan,
    Replay,
    array_of,
    as_inputs,
    has_callback,
)

_MOST_CALLS, _MOST_BYTES = 256, 2**23
_SMALL = 256
# Large copies get this long, and then a share of the program's time.
_COPYING_SECONDS, _COPYING_SHARE = 2.0, 0.05


class Backlog:
    def __init__(self) -> None:
        self.calls: list[SkippedCall] = []
        self._size = self._restored = 0
        self._began, self._copying = time.monotonic(), 0.0

    def add(self, call: SkippedCall) -> bool:
        """True if it is now full."""
        self.calls.append(call)
        self._size += call.site.size
        return self._size >= _MOST_BYTES or len(self.calls) >= _MOST_CALLS

    def spoiled(self, carriers: Container[CallSite]) -> Iterator[tuple[CallSite, int, Health]]:
        """The results that are not finite, with their positions.

        One that went into a call of the `carriers` is not looked at: a NaN would come out again.
        """
        sites = {site for site in {call.site for call in self.calls} if site in carriers}
        calls = [call for call in self.calls if call.site in sites]
        used = {id(each) for call in calls for each in call.arguments[0]}
        ends = collections.defaultdict(list)
        for call in calls:
            for position, array in enumerate(call.outputs):
                if id(array) not in used:
                    ends[call.site, position].append(array)
        for (site, position), arrays in ends.items():
            if state := _worst_of(arrays):
                yield site, position, state

    def restore(self, count: int, deadline: float) -> None:
        """Give the last of the first `count` calls its donated arrays back, by running them."""
        for at in range(self._restored, count):
            if at:
                drop_used_copies(self.calls[at - 1].inputs)
            call = self.calls[at]
            if any(is_deleted(with_numbers(each)) for each in call.outputs):
                for array, again in zip(call.outputs, _run_again(call, deadline), strict=False):
                    if is_deleted(array):
                        keep_copy(array, again)
            self._restored = at + 1

    def clear(self) -> None:
        """The next calls may donate what these have left."""
        latest = {call.site: call.outputs for call in self.calls}
        self.calls, self._size, self._restored = [], 0, 0
        start = time.monotonic()
        has_time = self._copying < _COPYING_SECONDS + _COPYING_SHARE * (start - self._began)
        copy_if_donatable((each for outputs in latest.values() for each in outputs), has_time)
        self._copying += time.monotonic() - start


def _worst_of(arrays: list[Any]) -> Health:
    """A light step's losses are tested together, which takes a third of the time."""
    first = arrays[0]
    if len(arrays) > 1 and is_float(getattr(first, "dtype", None)) and first.size <= _SMALL:
        # One may have been donated, or be of another kind.
        with contextlib.suppress(RuntimeError, TypeError):
            arrays = [np.concatenate(arrays, axis=None)]
    return max(map(health, arrays))


def _run_again(call: SkippedCall, deadline: float) -> Sequence[Any]:
    run = call.as_run()
    inputs = as_inputs(run.jaxpr, run.inputs)
    if opened(run.jaxpr).effects or has_callback(run.jaxpr):
        return [
            each.array for each in Replay(Plan(), None, deadline).run(run.jaxpr, inputs, run.start)
        ]
    return _compiled(run.jaxpr)(*map(array_of, inputs))


@functools.lru_cache(maxsize=16)
def _compiled(jaxpr: AnyJaxpr) -> Callable[..., list[Any]]:
    return jax.jit(functools.partial(evaluate, jaxpr))
