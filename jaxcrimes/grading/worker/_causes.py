"""Looks for the cause of a wrong array, in a worker that has been told what was expected."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.diagnosis import examine_gradient, examine_result
from jaxcrimes.evidence.programs.gradient_flow import overrides
from jaxcrimes.evidence.programs.influence import unused_inputs
from jaxcrimes.grading._messages import PackedTree, Problem, WrongArray
from jaxcrimes.grading._trees import (
    Leaf,
    Tree,
    is_float,
    leaves_of,
    named,
    unflatten,
    unpack_leaves,
)
from jaxcrimes.records import Excerpt, Finding
from jaxcrimes.source import Span, is_user_file

_MOST_LINES = 2000
_RTOL, _ATOL = 1e-4, 1e-6
_Watcher = Callable[[FrameType], object]


def cause_of(key: str, wrong: WrongArray, function: Callable[..., Tree]) -> Problem | None:
    """A finding; or a sentence, with its line if it has one."""
    arguments, _ = unpacked(wrong.cases[0])
    jaxpr = jax.make_jaxpr(lambda *trees: leaves_of(function(*trees)))(*arguments)
    inputs = dict(zip(wrong.inputs, leaves_of(arguments), strict=False))
    if wrong.is_gradient:
        return _of_gradient(key, jaxpr, list(inputs).index(wrong.name), wrong.name)
    found = examine_result(jaxpr, inputs, wrong.position) if wrong.should_be_finite else None
    if isinstance(found, Finding):
        return Problem.of_finding(key, found)
    if found:
        return Problem(key, f"What is not finite in `{found}` gets through to the result.")
    return _dropped_value(key, wrong, function) or _unused_arguments(key, jaxpr, list(inputs))


def unpacked(case: PackedTree) -> tuple[Tree, np.ndarray]:
    arguments, expected = unflatten(case.skeleton, unpack_leaves(case))
    return jax.device_put(arguments), expected


def _of_gradient(key: str, jaxpr: AnyJaxpr, at: int, name: str) -> Problem | None:
    if finding := examine_gradient(jaxpr, at, name):
        return Problem.of_finding(key, finding)
    for span, rule in overrides(jaxpr, at):
        what = f"the derivative rule `{rule}`" if rule else "`stop_gradient`"
        message = (
            f"On line {span.line}, the gradient by `{name}` goes through {what}, which changes a "
            "gradient and no value."
        )
        return Problem(key, message, Excerpt.of_span(span))
    return None


def _unused_arguments(key: str, jaxpr: AnyJaxpr, leaves: Sequence[str]) -> Problem | None:
    unused, roots = unused_inputs(jaxpr), [name.partition("[")[0] for name in leaves]
    used = {root for at, root in enumerate(roots) if at not in unused}
    names = " or ".join(f"`{root}`" for root in dict.fromkeys(roots) if root not in used)
    return Problem(key, f"Nothing that it returns is computed from {names}.") if names else None


def _dropped_value(key: str, wrong: WrongArray, function: Callable[..., Tree]) -> Problem | None:
    """A variable that holds the expected array in every case, which one case could do by chance."""
    holders: list[tuple[Span, str]] | None = None
    cases = list(map(unpacked, wrong.cases))
    for arguments, expected in cases if are_telling(cases) else ():
        search = _HolderSearch(expected)
        result = run_watched(function, arguments, search.see)
        # Under a transformation it may be wrong where a plain call is right.
        if result is None or (holders is None and is_equal(result[wrong.position], expected)):
            return None
        holders = [each for each in holders or search.holders if each in search.holders]
        if not holders:
            return None
    if not holders:
        return None
    span, variable = holders[0]
    place = "the result" if wrong.name == "result" else f"`{wrong.name}`"
    message = (
        f"After line {span.line}, `{variable}` holds the value that {place} should have. It is "
        "dropped, moved or changed before the function returns."
    )
    return Problem(key, message, Excerpt.of_span(span))


def are_telling(cases: Sequence[tuple[Tree, np.ndarray]]) -> bool:
    """Whether the expected arrays hold too many numbers of their own to be met by chance."""
    own = (want for given, want in cases if not any(is_equal(x, want) for x in leaves_of(given)))
    return len({number for expected in own for number in expected.ravel().tolist()}) >= 3


def is_equal(value: Leaf, expected: np.ndarray) -> bool:
    if isinstance(value, jax.core.Tracer) or np.shape(value) != expected.shape:
        return False
    if isinstance(value, jax.Array) and value.is_deleted():
        return False
    rtol = _RTOL if is_float(expected) else 0
    return bool(np.allclose(np.asarray(value), expected, rtol, _ATOL))


def run_watched(function: Callable[..., Tree], arguments: Tree, see: _Watcher) -> list[Leaf] | None:
    """Without `jit`, so that loops have values. None if the answer cannot run that way."""
    steps = itertools.count()

    def step(frame: FrameType, event: str, argument: Any) -> Any:
        if not is_user_file(frame.f_code.co_filename):
            return None
        if next(steps) > _MOST_LINES:
            raise TimeoutError
        see(frame)
        return step

    previous = sys.gettrace()
    sys.settrace(step)
    try:
        with contextlib.suppress(Exception), jax.disable_jit():
            return leaves_of(function(*arguments))
    finally:
        sys.settrace(previous)
    return None


class _HolderSearch:
    """`holders` are the variables that came to hold an array, each with the line that did it."""

    def __init__(self, expected: np.ndarray) -> None:
        self._expected = expected
        self._last: dict[FrameType, tuple[int | None, set[str]]] = {}
        self.holders: list[tuple[Span, str]] = []

    def see(self, frame: FrameType) -> None:
        file = frame.f_code.co_filename
        holding = {
            name
            for variable, value in dict(frame.f_locals).items()
            for name, leaf in named(value, variable).items()
            if is_equal(leaf, self._expected)
        }
        line, before = self._last.get(frame, (None, holding))
        self.holders += [(Span(file, line, line), n) for n in sorted(holding - before) if line]
        self._last[frame] = frame.f_lineno, holding
