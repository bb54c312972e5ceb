"""Run at full speed, and track only once a shape error has happened."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from collections.abc import Callable
from typing import TextIO, TypeVar

import jax

from jaxcrimes.shape_tracker._tracker import JaxShapeTracker, admit
from jaxcrimes.shape_tracker.explaining import explain
from jaxcrimes.shape_tracker.report import FailedOperation, Operation, write_report

_Result = TypeVar("_Result")


def track_when_shape_mismatch(
    func: Callable[[], _Result],
    history_len: int = 10,
    disable_jit: bool = False,
    *,
    rerun: bool = True,
    file: TextIO | None = None,
) -> _Result:
    """Call ``func()`` untracked; after a shape error, call it again tracked and report.

    The second call repeats the function's side effects. The exception that comes out is always
    that of the first call, and JAX's configuration is left as it was.

    Args:
        func: A function of no arguments.
        history_len: How many recent operations to show. 0 shows all.
        disable_jit: Disable ``jit`` during the second call, so that the history shows the inside
            of jitted functions that are already compiled.
        rerun: If False, make no second call, and explain from the traceback alone.
        file: Where to write the report. The default is ``sys.stderr``.

    Returns:
        What ``func()`` returns.
    """
    if not callable(func):
        raise TypeError(
            f"func must be a function of no arguments, not {type(func).__name__}. "
            "Pass `lambda: f(x)` in place of `f(x)`."
        )
    tracker = JaxShapeTracker(history_len, file, quiet=True)
    try:
        return func()
    except Exception as error:
        # Nothing that goes wrong in explaining may take the place of the user's error.
        try:
            if (failure := explain(error, None)) is not None:
                history: tuple[Operation, ...] = ()
                if rerun:
                    history, failure = _repeat(func, tracker, disable_jit, failure)
                write_report(file or sys.stderr, history, failure)
        except Exception as fault:
            admit(fault)
        raise


def _repeat(
    func: Callable[[], object], tracker: JaxShapeTracker, disable_jit: bool, first: FailedOperation
) -> tuple[tuple[Operation, ...], FailedOperation]:
    """The second run's history and failure, if it fails on the line of the first."""
    setting = jax.disable_jit() if disable_jit else contextlib.nullcontext()
    with contextlib.suppress(Exception), setting, tracker:
        func()
    second = tracker.failure
    if second is None or (second.file, second.line) != (first.file, first.line):
        note = "the second run did not fail in the same place, so there is no history."
        return (), dataclasses.replace(first, notes=(note, *first.notes))
    note = "the function was run a second time to record this."
    return tracker.history, dataclasses.replace(second, notes=(note, *second.notes))
