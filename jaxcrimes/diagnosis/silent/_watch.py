"""Hands what JAX and Python do to one detector for each silent crime."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.observing import (
    Mode,
    current_mode,
    hearing_pullbacks,
    undecorated,
    unobserved,
)
from jaxcrimes.diagnosis.silent._bounds import BoundsCheck
from jaxcrimes.diagnosis.silent._broadcast import accidental_broadcast
from jaxcrimes.diagnosis.silent._calls import Call, CallRegistry
from jaxcrimes.diagnosis.silent._discarded import discarded_update
from jaxcrimes.diagnosis.silent._frozen import stale_reads
from jaxcrimes.diagnosis.silent._keys import KeyLedger
from jaxcrimes.diagnosis.silent._nan_gradient import NanSearch
from jaxcrimes.diagnosis.silent._recompilation import CompilationCount
from jaxcrimes.diagnosis.silent._traced_code import TracedCode
from jaxcrimes.records import Finding
from jaxcrimes.shape_tracker import JaxShapeTracker
from jaxcrimes.source import calling_user_frame, frame_span

# A detector that computes gets this long, and after that a share of the program's own time.
_ALLOWANCE_SECONDS = 4.0
_SHARE = 0.15
_CONTROL_OF_KEYS = ("random_bits", "random_split", "random_seed", "random_clone")


class SilentWatch(hooks.Listener):
    """Hears the thread that starts it. It never runs the user's Python, or an effect, again."""

    def __init__(self, tracker: JaxShapeTracker) -> None:
        self._tracker = tracker
        self._findings: dict[tuple[str, int], Finding] = {}
        self._traced_code = TracedCode(self._add)
        self._registry = CallRegistry()
        self._compilations = CompilationCount()
        self._keys, self._nans, self._bounds = KeyLedger(), NanSearch(), BoundsCheck()
        self._spent: dict[object, float] = {}
        self._undo = contextlib.ExitStack()
        self._thread = threading.get_ident()
        self._started = time.monotonic()

    def start(self) -> None:
        hooks.add_listener(self)
        self._undo.callback(hooks.remove_listener, self)
        self._undo.enter_context(hearing_pullbacks(self._on_pullback))
        self._undo.enter_context(self._traced_code.following())

    def stop(self) -> list[Finding]:
        self._undo.close()
        self._add(*self._compilations.findings())
        return list(self._findings.values())

    def on_primitive(
        self, caller: FrameType, primitive: Any, args: tuple, params: dict, result: Any
    ) -> None:
        name = primitive.name
        if name.startswith("scatter"):
            self._check_discarded()
        elif (name == "jit" or name in _CONTROL_OF_KEYS) and _is_real(args, result):
            if name != "jit":
                self._add(*self._keys.note_primitive(name, args, result))
            else:
                # This is how a jitted function runs under an eager `grad` or `vmap`.
                self._examine(Call(params["jaxpr"], lambda: list(args), result))

    def on_jit_call(
        self, caller: FrameType, function: Any, args: tuple, kwargs: dict, result: Any, jaxpr: Any
    ) -> None:
        function = function if jaxpr is not None else undecorated(function)
        name = getattr(function, "__name__", "")
        if len(args) == 2:
            self._add(accidental_broadcast(name, *args, self._tracker))
        elif "scatter" in name or name == "sort":
            self._check_discarded()
        if jaxpr is None:
            self._compilations.note_warm(function)
            entry = self._registry.recall(function, args, kwargs)
        elif current_mode() is Mode.STAGED:
            return
        else:
            reads = self._traced_code.take_reads()
            self._compilations.note_cold(function, jaxpr, was_traced=reads is not None)
            entry = self._registry.remember(function, args, kwargs, jaxpr, reads)
        if entry is None:
            return
        self._add(*stale_reads(entry.reads))
        if current_mode() is Mode.EAGER:
            self._examine(Call(entry.jaxpr, lambda: entry.inputs(args, kwargs), result))

    def _examine(self, call: Call) -> None:
        for detector in (self._keys, self._bounds, self._nans):
            if detector.cares_about(call.jaxpr):
                self._within_budget(detector, call.examined_by(detector))

    def _on_pullback(self, repeat: Callable[[], Any], gradients: Any) -> None:
        if threading.get_ident() == self._thread and current_mode() is not Mode.STAGED:
            self._within_budget(
                self._nans, lambda _: self._nans.examine_pullback(repeat, gradients)
            )

    def _within_budget(self, detector: object, work: Callable[[float], list[Finding]]) -> None:
        start, spent = time.monotonic(), self._spent.get(detector, 0.0)
        own_time = start - self._started - sum(self._spent.values())
        left = _ALLOWANCE_SECONDS + _SHARE * own_time - spent
        if left <= 0:
            return
        try:
            with unobserved():
                self._add(*work(start + max(left, _ALLOWANCE_SECONDS)))
        except Exception as fault:  # The program must run on, whatever becomes of us.
            self.fault = repr(fault)
        self._spent[detector] = spent + time.monotonic() - start

    def _check_discarded(self) -> None:
        if frame := calling_user_frame():
            self._add(discarded_update(frame_span(frame)))

    def _add(self, *findings: Finding | None) -> None:
        for finding in filter(None, findings):
            self._findings.setdefault((finding.file, finding.line), finding)


def _is_real(*values: Any) -> bool:
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))
