"""Runs the exported programs on inputs that the worker never saw, and compares with the oracle."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxcrimes.course import Case
from jaxcrimes.grading._evidence import Evidence, Problem, Ruling
from jaxcrimes.grading._trees import flatten, is_float, pack, unflatten, unpack_leaves
from jaxcrimes.grading.judge._form import wrong_form
from jaxcrimes.grading.judge._guarantees import wrong_alarms, wrong_draws, wrong_repairs
from jaxcrimes.grading.judge._programs import LoadedProgram, UnusableEvidence, distrusting
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, Spec, load_spec, runs_unfused
from jaxcrimes.grading.judge._wording import leaf_names, table
from jaxcrimes.processes import Report
from jaxcrimes.records import from_json, to_json

# Gradients lose more digits in single precision than values do.
_GRADIENT_SLACK = 10


def rule(
    report: Report,
    spec: str,
    kata: str,
    rules: dict[str, Any],
    seed: int,
    checks: list[str],
    evidence: dict[str, Any],
) -> dict[str, Any]:
    hearing = _Hearing(load_spec(spec, kata), rules, seed, from_json(Evidence, evidence), report)
    for check in checks:
        report(check=check, doing="its compiled program ran")
        try:
            ruling = hearing.first_objection(check)
        except UnusableEvidence as error:
            ruling = Ruling(Problem(check, f"The exported program could not be run ({error})."))
        if ruling:
            return to_json(ruling)
    return to_json(Ruling())


@dataclass(frozen=True)
class _Outcome:
    """What the answer gave for one input. `setting` begins a sentence about it."""

    setting: str
    arguments: tuple[Any, ...]
    leaves: list[np.ndarray]


class _Hearing:
    def __init__(
        self, spec: Spec, rules: dict[str, Any], seed: int, evidence: Evidence, report: Report
    ) -> None:
        self._spec, self._rules, self._seed = spec, rules, seed
        self._evidence, self._report = evidence, report
        self._smallest, *self._larger = rules["sizes"]
        self._rounds = range(SAMPLE_ROUND + 1, SAMPLE_ROUND + 1 + rules["rounds"])
        # For what costs more: long inputs, and the oracle's finite differences.
        self._few_rounds = self._rounds[::3]
        self._program = functools.cache(functools.partial(LoadedProgram, evidence))
        self._cases = functools.cache(functools.partial(spec.cases, seed))

    def first_objection(self, check: str) -> Ruling | None:
        spec, size = self._spec, self._smallest
        objections = {
            "shape": self._wrong_forms,
            "assertions": lambda: wrong_alarms(
                spec, self._program("assertions", size), self._each_case(size, self._rounds)
            ),
            "invariants": self._broken_invariants,
            "statistics": lambda: wrong_draws(
                spec, self._program("jit", size), self._cases(size, self._rounds[0])[0], self._seed
            ),
            "fixes": lambda: wrong_repairs(
                spec, self._cases(size, SAMPLE_ROUND), self._evidence.repaired_results
            ),
            "values": lambda: self._wrong_values("values", self._jitted_and_eager()),
            "vmap": lambda: self._wrong_values("vmap", self._batched()),
            "scan": lambda: self._wrong_values("scan", self._scanned()),
            "grad": self._wrong_gradients,
        }
        return next(objections[check](), None)

    def _wrong_forms(self) -> Iterator[Ruling]:
        results: list[tuple[Case, Any, Sequence[Any], str]] = []
        for size in self._rules["sizes"]:
            program = self._program("jit", size)
            results.append(
                (self._cases(size, self._rounds[0])[0], program.skeleton, program.outputs, "")
            )
        for case, skeleton, arrays in self._eager_results():
            results.append((case, skeleton, arrays, f" and no `jax.jit`, on {case.name}"))
        for case, skeleton, leaves, setting in results:
            shapes = zip(self._argument_names(case), flatten(case.args)[1], strict=True)
            given = ", ".join(f"`{name}` of shape {leaf.shape}" for name, leaf in shapes)
            if (expected := self._spec.expected(case.args)) is None:
                continue
            if problem := wrong_form(
                skeleton, leaves, expected, f"Given {given}{setting}", self._evidence
            ):
                yield Ruling(problem)

    def _broken_invariants(self) -> Iterator[Ruling]:
        for outcome in self._jitted(self._smallest, self._rounds):
            if (expected := self._expected(outcome.arguments)) is None:
                continue
            actual = unflatten(flatten(expected)[0], outcome.leaves)
            if broken := self._spec.broken_invariant(actual, outcome.arguments):
                yield self._objection("invariants", outcome, f"{broken}.", expected, actual)

    def _wrong_values(self, check: str, outcomes: Iterator[_Outcome]) -> Iterator[Ruling]:
        for outcome in outcomes:
            if (expected := self._expected(outcome.arguments)) is None:
                continue
            skeleton, wanted = flatten(expected)
            names = list(leaf_names(skeleton, "result"))
            if place := self._first_difference(names, wanted, outcome.leaves):
                complaint = "the result is wrong." if place == "result" else f"`{place}` is wrong."
                actual = unflatten(skeleton, outcome.leaves)
                yield self._objection(check, outcome, complaint, expected, actual)

    def _expected(self, arguments: tuple[Any, ...]) -> Any:
        if not self._rules["random"]:
            return self._spec.expected(arguments)
        # Right answers draw different numbers, so each must only agree with itself.
        program = self._program("jit", self._smallest)
        return unflatten(program.skeleton, program(flatten(arguments)[1]))

    def _wrong_gradients(self) -> Iterator[Ruling]:
        program = self._program("grad", self._smallest)
        for case in (
            case for case in self._each_case(self._smallest, self._few_rounds) if case.smooth
        ):
            leaves = flatten(case.args)[1]
            named = zip(self._argument_names(case), leaves, strict=True)
            names = [name for name, leaf in named if is_float(leaf)]
            outcome = _Outcome(f"For {case.name}", case.args, program(leaves))
            wanted = self._spec.gradient(case.args)
            if place := self._first_difference(names, wanted, outcome.leaves, _GRADIENT_SLACK):
                at = max(
                    (i for i, name in enumerate(names) if place.startswith(name)),
                    key=lambda i: len(names[i]),
                )
                complaint = (
                    "the value is right, but the gradient of its sum with respect to "
                    f"`{names[at]}` is wrong."
                )
                yield self._objection("grad", outcome, complaint, wanted[at], outcome.leaves[at])

    def _jitted(self, size: int, rounds: range) -> Iterator[_Outcome]:
        program = self._program("jit", size)
        for case in self._each_case(size, rounds):
            longer = "" if size == self._smallest else f", on a longer input (size {size})"
            yield _Outcome(f"For {case.name}{longer}", case.args, program(flatten(case.args)[1]))

    def _jitted_and_eager(self) -> Iterator[_Outcome]:
        yield from self._jitted(self._smallest, self._rounds)
        for case, _, leaves in self._eager_results():
            how = "under `jax.disable_jit()`" if runs_unfused(case) else "without `jax.jit`"
            setting = f"The compiled program is right, but for {case.name} {how}"
            yield _Outcome(setting, case.args, leaves)
        for size in () if self._rules["random"] else self._larger:
            yield from self._jitted(size, self._few_rounds)

    def _batched(self) -> Iterator[_Outcome]:
        program = self._program("vmap", self._smallest)
        for round_number in self._few_rounds:
            cases = self._cases(self._smallest, round_number)
            results = program(_stack(cases))
            for index, case in enumerate(cases):
                setting = f"For {case.name} at batch index {index}"
                yield _Outcome(setting, case.args, _row(results, index))

    def _scanned(self) -> Iterator[_Outcome]:
        program = self._program("scan", self._smallest)
        for round_number in self._few_rounds:
            cases = self._cases(self._smallest, round_number)
            skeleton, state = flatten(cases[0].args[0])
            results = program([*state, *_stack(cases)[len(state) :]])
            for index, case in enumerate(cases):
                arguments = (unflatten(skeleton, state), *case.args[1:])
                yield _Outcome(f"At iteration {index}", arguments, _row(results, index))
                # Each step is judged from the state that it really had, so rounding cannot pile up.
                state = _row(results, index)[: len(state)]

    def _eager_results(self) -> list[tuple[Case, Any, list[np.ndarray]]]:
        cases = self._cases(self._smallest, SAMPLE_ROUND)
        with distrusting():
            results = zip(cases, self._evidence.eager_results, strict=True)
            return [(case, packed["skeleton"], unpack_leaves(packed)) for case, packed in results]

    def _each_case(self, size: int, rounds: range) -> Iterator[Case]:
        for round_number in rounds:
            for case in self._cases(size, round_number):
                self._report(doing=f"its compiled program ran on {case.name} (size {size})")
                yield case

    def _argument_names(self, case: Case) -> list[str]:
        named = zip(self._spec.parameters, case.args, strict=True)
        return [name for root, value in named for name in leaf_names(flatten(value)[0], root)]

    def _first_difference(
        self, names: list[str], wanted: list[np.ndarray], actual: list[np.ndarray], slack: int = 1
    ) -> str | None:
        """Such as `result[3]`."""
        if [(a.shape, a.dtype) for a in actual] != [(w.shape, w.dtype) for w in wanted]:
            raise UnusableEvidence("its outputs differ in form from those under `jax.jit`")
        rtol, atol = slack * self._rules["rtol"], slack * self._rules["atol"]
        for name, want, got in zip(names, wanted, actual, strict=True):
            is_inexact = want.dtype.kind in "fc"
            close = np.isclose(got, want, rtol, atol, equal_nan=True) if is_inexact else got == want
            if not np.all(close):
                index = ", ".join(map(str, np.argwhere(~np.asarray(close))[0]))
                return f"{name}[{index}]" if index else name
        return None

    def _objection(
        self, check: str, outcome: _Outcome, complaint: str, expected: Any, actual: Any
    ) -> Ruling:
        inputs = zip(self._spec.parameters, outcome.arguments, strict=True)
        rows = table([*inputs, ("expected", expected), ("actual", actual)])
        message = f"{outcome.setting}, {complaint}\n{rows}"
        return Ruling(Problem(check, message), pack(outcome.arguments))


def _stack(cases: list[Case]) -> list[np.ndarray]:
    return [np.stack(column) for column in zip(*(flatten(c.args)[1] for c in cases), strict=True)]


def _row(leaves: list[np.ndarray], index: int) -> list[np.ndarray]:
    with distrusting():
        return [np.asarray(leaf[index]) for leaf in leaves]
