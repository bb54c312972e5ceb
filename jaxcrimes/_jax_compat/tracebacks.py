"""Which frames are JAX's, and getting back those that JAX filters out of a traceback."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_tb
from types import TracebackType
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend import source_info_util
from jax.extend.core import ClosedJaxpr

from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes.source import peek_locals as peek_locals

_JAX_FOLDER = Path(jax.__file__).parent
_HOOKS_FILE = str(Path(__file__).with_name("hooks.py"))
_UNFILTERED = "_jaxcrimes_unfiltered"
# The function of JAX's that runs a jitted function which is not compiled yet.
COLD_CALL = "cache_miss"
# Errors are remembered whole in the threads that set `is_on`.
watched = threading.local()


class Patch(NamedTuple):
    """An attribute of one of JAX's objects, and what makes its replacement from it."""

    owner: object
    name: str
    wrap: Callable[[Any], Any]

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        original = getattr(self.owner, self.name)
        setattr(self.owner, self.name, replacement := self.wrap(original))
        try:
            yield
        finally:
            # Somebody who patched over us still calls our wrapper, which now only passes calls on.
            if getattr(self.owner, self.name, None) is replacement:
                setattr(self.owner, self.name, original)


def hide_from_tracebacks(file: str) -> None:
    """Keep JAX from taking a file of our wrappers for user code, in its messages and tracebacks."""
    private("traceback_util", "register_exclusion")(file)
    source_info_util.register_exclusion(file)


def trace_on_vector(program: Callable[[jax.Array], object]) -> ClosedJaxpr:
    """Trace a probe's program on float32[2], whatever the user's settings, with no backend."""
    with (
        jax.disable_jit(False),
        jax.no_tracing(False),
        jax.check_tracer_leaks(False),
        jax.log_compiles(False),
        jax.explain_cache_misses(False),
    ):
        return jax.make_jaxpr(program)(jax.ShapeDtypeStruct((2,), np.float32))


@functools.lru_cache(maxsize=1024)
def is_jax_file(filename: str) -> bool:
    """True for JAX's own files and for the hooks that stand in them."""
    return filename == _HOOKS_FILE or Path(filename).is_relative_to(_JAX_FOLDER)


@dataclass
class _Unfiltered:
    """Rides on the exception, so that the frames and their arrays die when it does."""

    entries: list[TracebackType]
    replacement: TracebackType | None

    def __reduce__(self) -> tuple[type, tuple]:
        return tuple, ()


def _wrap_filter(original: Callable) -> Callable:
    @functools.wraps(original)
    def filter_traceback(traceback: TracebackType) -> TracebackType | None:
        filtered = original(traceback)
        if getattr(watched, "is_on", False) and (error := sys.exception()) is not None:
            vars(error)[_UNFILTERED] = _Unfiltered(_entries(error, traceback), filtered)
        return filtered

    return filter_traceback


@capability(
    "hidden-frames",
    "The frames that JAX removes from a traceback are lost, so an error that it raises about a "
    "loop, a branch or a library's layer is explained from your own frames alone.",
)
def HIDDEN_FRAMES() -> list[Patch]:
    module = private("traceback_util")

    def has_jax(traceback: TracebackType | None) -> bool:
        return any(is_jax_file(frame.f_code.co_filename) for frame, _ in walk_tb(traceback))

    def program(x: jax.Array) -> None:
        try:
            jax.vmap(jax.lax.neg, in_axes=1)(x)
        except ValueError as error:  # still whole, as JAX filters only at its outermost call
            whole = error.__traceback__
        is_filtered = has_jax(whole) and not has_jax(module.filter_traceback(whole))
        require(is_filtered, "filters its own frames out of a traceback with this function")

    trace_on_vector(program)
    return [Patch(module, "filter_traceback", _wrap_filter)]


def unfiltered_entries(error: BaseException) -> list[TracebackType]:
    """The error's traceback, outermost first, with JAX's frames if they can still be had."""
    hidden = error.__cause__
    if type(hidden).__name__ == "UnfilteredStackTrace" and _UNFILTERED not in vars(error):
        return _entries(error, hidden.__traceback__ if hidden else None)
    return _entries(error, error.__traceback__)


def _entries(error: BaseException, entry: TracebackType | None) -> list[TracebackType]:
    saved = vars(error).get(_UNFILTERED)
    entries: list[TracebackType] = []
    while True:
        if isinstance(saved, _Unfiltered) and entry is saved.replacement:
            return entries + saved.entries
        if entry is None:
            return entries
        if entry.tb_frame.f_code.co_filename != _HOOKS_FILE:
            entries.append(entry)
        entry = entry.tb_next


def remove_traces_of_hooks(error: BaseException) -> None:
    """Leave the error as it would be had no hook been installed."""
    vars(error).pop(_UNFILTERED, None)
    entry = error.__traceback__
    while entry is not None and (following := entry.tb_next) is not None:
        if Path(following.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
            entry.tb_next = following.tb_next
        else:
            entry = following
