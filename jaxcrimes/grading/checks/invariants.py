"""The runtime assertions in the spec's `invariants` hold of the answer's results."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge


class Invariants(KataCheck):
    key = "invariants"
    title = "keeps the kata's invariants"

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return "invariants" in spec_functions

    def record(self, judge: Judge) -> bool:
        return False

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import flatten, unflatten

        for outcome in judge.jitted(judge.smallest, judge.rounds):
            if (expected := judge.expected(outcome.arguments)) is None:
                continue
            actual = unflatten(flatten(expected)[0], outcome.leaves)
            if broken := judge.spec.broken_invariant(actual, outcome.arguments):
                yield judge.problem(self.key, outcome, f"{broken}.", expected, actual)
