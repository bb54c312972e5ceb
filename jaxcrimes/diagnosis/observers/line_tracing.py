"""Keeps `sys.settrace` on around JAX's traces only, since it slows every Python call."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from jaxcrimes._jax_compat.entries import TRACE_STARTS, hearing_traces
from jaxcrimes._jax_compat.observing import is_unobserved
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.programs.call_sites import CallSite, CallSites
from jaxcrimes.evidence.state.tracing import start_tracing

# From Python 3.12 each switch is slow itself, so it waits for this many idle calls.
_IDLE_CALLS = 16
# An eager `grad` in a loop starts a trace on every pass, in which there is nothing new to follow.
_MOST_USELESS_STARTS = 8


class LineTracing:
    """Its `owner` hears repeated calls while it is on, and says when they are idle."""

    def __init__(self, trace: Callable[..., Any], owner: Observer) -> None:
        self._trace, self._owner = trace, owner
        self._sites, self._thread = CallSites(), threading.get_ident()
        self._started_at: CallSite | None = None
        self._idle_calls = 0
        owner.hears_repeats = True

    @contextlib.contextmanager
    def available(self) -> Iterator[None]:
        with hearing_traces(self._on_trace):
            previous = start_tracing(self._trace)
            try:
                yield
            finally:
                sys.settrace(previous)

    def note_idle(self) -> None:
        self._idle_calls += 1
        if self._idle_calls >= _IDLE_CALLS:
            self.pause()

    def note_use(self) -> None:
        if self._started_at:
            self._started_at.calls = 0

    def pause(self) -> None:
        """Until the next trace. A tracer that has taken the place of ours is left alone."""
        if TRACE_STARTS.available and sys.gettrace() is self._trace:
            self._owner.hears_repeats = False
            sys.settrace(None)

    def _on_trace(self) -> None:
        if self._owner.hears_repeats or threading.get_ident() != self._thread or is_unobserved():
            return
        try:  # An exception here would be raised in the user's program.
            site = self._sites.at(sys._getframe(1), 0)
            site.calls += 1
            if site.calls <= _MOST_USELESS_STARTS and sys.gettrace() is None:
                self._owner.hears_repeats, self._idle_calls, self._started_at = True, 0, site
                start_tracing(self._trace)
        except Exception as fault:
            self._owner.guard(fault)
