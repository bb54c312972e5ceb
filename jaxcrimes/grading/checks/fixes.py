"""`run_with_fixes` ends in a state that the spec's `judge_repair` accepts."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn

if TYPE_CHECKING:
    from jaxcrimes.grading._messages import Sample
    from jaxcrimes.grading._trees import Tree
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


class Fixes(KataCheck):
    key = "fixes"
    title = "recovers under `run_with_fixes`"
    turn = Turn.LATER_CALLS

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.fixes

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.assertion import run_with_fixes
        from jaxcrimes.grading._trees import pack

        def repair(sample: Sample) -> Tree:
            return run_with_fixes(worker.function, *worker.arguments(sample))

        for sample in worker.samples.cases:
            doing, action = f"its fixes ran on {sample.name}", functools.partial(repair, sample)
            # The library calls the answer's `fix_fn`, and fails itself if that does not fit.
            result = worker.attempt(self.key, doing, action, answers=(TypeError, ValueError))
            if problem := worker.problems.get(self.key):
                message = f"Under `run_with_fixes`, {problem.message}"
                if not problem.finding:
                    worker.problems[self.key] = dataclasses.replace(problem, message=message)
                worker.failed_on(sample, self.key)
                return
            worker.results[self.key].append(pack(result))

    def record(self, judge: Judge) -> bool:
        return False

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import pack, unflatten
        from jaxcrimes.grading.judge import distrusting

        for case, _, leaves in judge.sample_results(self.key):
            with distrusting():
                result = unflatten(judge.program("jit", judge.smallest).skeleton, leaves)
            if complaint := judge.spec.ask("judge_repair", result, *case.args):
                rows = judge.table(case.args, actual=result)
                message = f"For {case.name}, after the fixes, {complaint}.\n{rows}"
                yield Problem(self.key, message, example=pack(case.args))
