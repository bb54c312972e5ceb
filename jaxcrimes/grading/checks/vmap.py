"""Mapped over every argument, the function is right for each member of a batch."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge, Outcome
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


class Vmap(KataCheck):
    key = "vmap"
    title = "is right for a whole batch under `jax.vmap`"
    is_rehearsed = True

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return "vmap" in kata.rules.transforms

    def observe(self, worker: Worker) -> None:
        from jax import vmap

        def batched(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            return vmap(function), worker.stacked(inputs)

        worker.export(self.key, worker.rules.sizes[0], batched)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        return judge.wrong_values(self.key, self._outcomes(judge))

    def _outcomes(self, judge: Judge) -> Iterator[Outcome]:
        from jaxcrimes.grading.judge import Outcome, row

        program = judge.program(self.key, judge.smallest)
        for cases, stacked in judge.batches():
            results = program(stacked)
            for index, case in enumerate(cases):
                setting = f"For {case.name} at batch index {index}"
                yield Outcome(setting, case.args, row(results, index))
