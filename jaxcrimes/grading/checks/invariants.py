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
        from jaxcrimes.grading._trees import unflatten

        skeleton = judge.program("jit", judge.smallest).skeleton
        for trial in judge.trials(judge.jitted(judge.smallest, judge.rounds)):
            actual = unflatten(skeleton, trial.actual)
            if broken := judge.spec.broken_invariant(actual, trial.arguments):
                others = judge.trials(judge.jitted(judge.smallest, judge.rounds))
                yield judge.comparer(self.key).problem(trial, others, f"{broken}.")
