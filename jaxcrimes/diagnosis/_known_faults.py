"""Finds the line behind a result or a gradient that is already known to be wrong.

A watched run reports only what cannot have been meant. Here there is no such doubt.
"""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Mapping
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, evaluate
from jaxcrimes.diagnosis._judging import Judge
from jaxcrimes.diagnosis.observers.nans.search import (
    Health,
    NanCause,
    NanSearch,
    Note,
    Step,
    health,
)
from jaxcrimes.diagnosis.observers.training.gradients import LostGradient
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.programs.gradient_flow import End, endings
from jaxcrimes.evidence.programs.replay import CannotReplay, ProgramRun, Value
from jaxcrimes.records import Finding

_SEARCH_SECONDS = 10


def examine_result(
    jaxpr: AnyJaxpr, inputs: Mapping[str, Any], position: int
) -> Finding | str | None:
    """For an output that should be finite: the line of its first NaN or infinity, if it has one.

    Where that came in with one of the `inputs`, it gives the input's name.
    """
    arrays = list(inputs.values())
    run = ProgramRun(jaxpr, arrays.copy, jax.jit(functools.partial(evaluate, jaxpr))(*arrays))
    if not health(run.outputs[position]):
        return None
    search = NanSearch(run, lambda _: None, time.monotonic() + _SEARCH_SECONDS)
    values = [_noted(name, array) for name, array in inputs.items()]
    try:
        note = search.run(jaxpr, values, run.start)[position].note
    except CannotReplay:
        return None
    if note is None or (first := note.cause.source or note.cause.nan) is None:
        return None
    return _certain(note.cause) if first.stack else first.operation


def _noted(name: str, array: Any) -> Value:
    step, state = Step((), name), health(array)
    cause = NanCause(nan=step) if state is Health.NAN else NanCause(step)
    return Value(array, Note(cause) if state else None)


def examine_gradient(jaxpr: AnyJaxpr, position: int, name: str) -> Finding | None:
    """For an input that should have a gradient: the line with no slope at which its path ends."""
    ending = endings(jaxpr).get(position)
    if ending is None or ending.kind is not End.FLAT or not ending.stack:
        return None
    lost = LostGradient(Callee("lambda"), ending.stack[:1], (name,), ending)
    return _certain(lost)


def _certain(event: object) -> Finding | None:
    finding = Judge(honour_ignores=False).finding_for(event)
    return finding and dataclasses.replace(finding, is_certain=True)
