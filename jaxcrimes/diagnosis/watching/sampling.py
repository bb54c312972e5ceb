"""Chooses which calls the observers look into, so that a long loop runs at nearly its own speed."""

from __future__ import annotations

import time
import weakref
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.evidence.programs.call_sites import NEW_CALLS, CallSite
from jaxcrimes.evidence.programs.copies import is_deleted
from jaxcrimes.evidence.programs.replay import ProgramRun

# All later calls together get this long, and then a share of the program's time.
_ALLOWANCE_SECONDS = 0.1
_SHARE = 0.03
# So that a short program is covered in full, some quick looks and a few slow ones are free.
_FREE_QUICK, _FREE_SLOW, _QUICK_SECONDS = 64, 4, 0.003
# Some mistakes show only in calls that follow each other, so time is saved up for several.
_BURST_SECONDS = 0.01
_BYTES_AROUND_AN_ARRAY = 1000


class Sampler:
    """A call that is not new is looked into from the time `next_look` on."""

    def __init__(self) -> None:
        # The arrays of each site's last new call but one.
        self._arrays: weakref.WeakKeyDictionary[CallSite, list[weakref.ref[Any]]]
        self._arrays = weakref.WeakKeyDictionary()
        self._began = self.next_look = time.monotonic()
        self._spent, self._free = 0.0, {True: _FREE_QUICK, False: _FREE_SLOW}

    def is_new(self, site: CallSite, jaxpr: AnyJaxpr | None) -> bool:
        """Whether its latest call is among its first with that program."""
        if jaxpr is not None and not (site.program and site.program() is jaxpr):
            site.program, site.last_new = weakref.ref(jaxpr), site.calls + NEW_CALLS - 1
        return site.calls <= site.last_new

    def charge(self, seconds: float) -> None:
        """For a look at a call that was not new, with the wait for its result."""
        if self._free[is_quick := seconds < _QUICK_SECONDS]:
            self._free[is_quick] -= 1
            return
        self._spent += seconds
        paid_at = self._began + (self._spent - _ALLOWANCE_SECONDS) / _SHARE
        if paid_at > time.monotonic():
            self.next_look = paid_at + _BURST_SECONDS / _SHARE

    def measure(self, run: ProgramRun) -> None:
        """Set the site's `size` from a new call. What the call before had too costs nothing."""
        site = run.site
        if not 0 <= site.last_new - run.number <= 1:
            return
        values = [*run.find_inputs(), *run.outputs]
        arrays = [each for each in values if isinstance(each, jax.Array | np.ndarray)]
        if run.number < site.last_new:
            self._arrays[site] = list(map(weakref.ref, arrays))
            return
        earlier = {id(each()) for each in self._arrays.pop(site, ())}
        added = sum(each.nbytes for each in arrays if id(each) not in earlier)
        freed = sum(each.nbytes for each in arrays if is_deleted(each))
        size = max(added - freed, 0) + _BYTES_AROUND_AN_ARRAY * len(run.outputs)
        site.size = max(site.size, size)
