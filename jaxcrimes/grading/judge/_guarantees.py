"""Judges what some katas ask besides values: assertions, their fixes, and random draws."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jaxcrimes.course import Case
from jaxcrimes.grading._evidence import Problem, Ruling
from jaxcrimes.grading._trees import flatten, unflatten, unpack_leaves
from jaxcrimes.grading.judge._programs import LoadedProgram, distrusting
from jaxcrimes.grading.judge._spec import Spec
from jaxcrimes.grading.judge._wording import table

_DRAWS = 3000


def wrong_alarms(spec: Spec, program: LoadedProgram, cases: Iterable[Case]) -> Iterator[Ruling]:
    """`program` says whether all of the answer's assertions held."""
    for case in cases:
        with distrusting():
            (held,) = map(bool, program(flatten(case.args)[1]))
        if held != spec.is_valid(case.args):
            complaint = (
                "an assertion must fail, but none does"
                if held
                else "an assertion fails, but none should"
            )
            yield _ruling("assertions", f"For {case.name}, {complaint}.", spec, case)


def wrong_repairs(spec: Spec, cases: Sequence[Case], repaired: Sequence[Any]) -> Iterator[Ruling]:
    """`repaired` is what `run_with_fixes` returned in the worker, for each case."""
    expected_skeleton = flatten(spec.expected(cases[0].args))[0]
    with distrusting():
        results = [unflatten(expected_skeleton, unpack_leaves(packed)) for packed in repaired]
        pairs = list(zip(cases, results, strict=True))
    for case, result in pairs:
        if complaint := spec.judge_repair(result, case.args):
            message = f"For {case.name}, after the fixes, {complaint}."
            yield _ruling("fixes", message, spec, case, ("actual", result))


def wrong_draws(spec: Spec, program: LoadedProgram, case: Case, seed: int) -> Iterator[Ruling]:
    """The first argument is a key, for which each draw gets a fresh one."""
    key, *others = flatten(case.args)[1]
    keys = np.random.default_rng(seed).integers(2**32, size=(_DRAWS, *key.shape), dtype=key.dtype)
    columns = zip(*(program([fresh, *others]) for fresh in keys), strict=True)
    draws = unflatten(program.skeleton, map(np.stack, columns))
    if complaint := spec.judge_draws(draws, case.args[1:]):
        yield Ruling(Problem("statistics", f"Over {_DRAWS} keys, {complaint}."))


def _ruling(check: str, message: str, spec: Spec, case: Case, *more: tuple[str, Any]) -> Ruling:
    rows = table([*zip(spec.parameters, case.args, strict=True), *more])
    return Ruling(Problem(check, f"{message}\n{rows}"))
