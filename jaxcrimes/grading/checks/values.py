"""The compiled program, and the eager calls, give the oracle's values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import EveryKataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge, Outcome


class Values(EveryKataCheck):
    key = "values"
    title = "returns the right values, jitted and eagerly"

    def judge(self, judge: Judge) -> Iterator[Problem]:
        return judge.wrong_values(self.key, _outcomes(judge))


def _outcomes(judge: Judge) -> Iterator[Outcome]:
    from jaxcrimes.grading._trees import is_finite
    from jaxcrimes.grading.judge import Outcome

    yield from judge.jitted(judge.smallest, judge.rounds)
    for case, _, leaves in judge.sample_results("eager"):
        how = "without `jax.jit`" if is_finite(case.args) else "under `jax.disable_jit()`"
        setting = f"The compiled program is right, but for {case.name} {how}"
        yield Outcome(setting, case.args, leaves)
    for size in () if judge.rules.random else judge.rules.sizes[1:]:
        yield from judge.jitted(size, judge.few_rounds)
