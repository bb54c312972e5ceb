"""Crime 1: Python prints, reads a clock or rolls dice while JAX traces."""

from __future__ import annotations

import ast
import builtins
import logging
import os
import re
import time
from types import FrameType

import numpy as np

from jaxcrimes.diagnosis._state_changes import host_randomness
from jaxcrimes.diagnosis._syntax import Scope, called_name, quote
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, enclosing_nodes

_CLOCKS = [
    getattr(time, name + unit)
    for name in ("time", "perf_counter", "monotonic", "process_time")
    for unit in ("", "_ns")
]
_UNSEEDED = (np.random.default_rng, np.random.RandomState)
_LOG_LEVELS = ("debug", "info", "warning", "error")
# Printing is the usual way to see when a function is traced, and with which shapes.
_ABOUT_TRACING = re.compile(r"trac(e|ing)|compil|jit|\.(shape|dtype|ndim)|typeof", re.IGNORECASE)


def host_call(frame: FrameType, span: Span) -> Finding | None:
    """`span` is about to run inside a trace."""
    call = next(iter(enclosing_nodes(span)), None)
    if not isinstance(call, ast.Call):
        return None
    scope, name = Scope(frame), called_name(call)
    function = scope.value_of(call.func)
    is_today = name in ("now", "utcnow", "today") and "date" in ast.unparse(call.func)
    if is_today or any(function is clock for clock in _CLOCKS):
        message = f"{quote(call)} runs once, while JAX traces, so the time is compiled in."
        fix = "Read the clock outside the traced function, and pass the time in if it is needed."
        return Finding.at(span, "side-effects", message, fix)
    is_unseeded = not call.args and not call.keywords and any(function is f for f in _UNSEEDED)
    if is_unseeded or function is os.urandom or scope.library_of(call) == "secrets":
        return host_randomness(span)
    owner = scope.value_of(getattr(call.func, "value", None))
    is_logging = name in _LOG_LEVELS and (owner is logging or isinstance(owner, logging.Logger))
    if function is builtins.print or is_logging:
        return _printing(call, span, bool(scope.tracers_in(call)), is_logging)
    return None


def _printing(call: ast.Call, span: Span, shows_tracer: bool, is_logging: bool) -> Finding | None:
    text = ast.unparse(call)
    if re.search(r"""['"][^'"]*(trac(e|ing)|compil)""", text, re.IGNORECASE):
        return None
    if not shows_tracer and (is_logging or _ABOUT_TRACING.search(text)):
        return None
    shown = ", and it shows a tracer, not a value" if shows_tracer else ""
    return Finding.at(
        span,
        "side-effects",
        f"{quote(call.func)} runs once, while JAX traces, and never on later calls{shown}.",
        'Use `jax.debug.print("x = {}", x)`, which prints on every call.',
    )
