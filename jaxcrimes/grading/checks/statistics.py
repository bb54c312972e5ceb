"""Results for many keys satisfy the spec's `judge_draws`. The first argument is the key."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge

_DRAWS = 3000


class Statistics(KataCheck):
    key = "statistics"
    title = "draws from the right distribution"

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.random

    def record(self, judge: Judge) -> bool:
        return False

    def judge(self, judge: Judge) -> Iterator[Problem]:
        import numpy as np

        from jaxcrimes.grading._trees import leaves_of, unflatten

        program = judge.program("jit", judge.smallest)
        arguments = judge.cases(judge.smallest, judge.rounds[0])[0].args
        key, *others = leaves_of(arguments)
        generator = np.random.default_rng(judge.seed)
        keys = generator.integers(2**32, size=(_DRAWS, *key.shape), dtype=key.dtype)
        columns = zip(*(program([fresh, *others]) for fresh in keys), strict=True)
        draws = unflatten(program.skeleton, map(np.stack, columns))
        if complaint := judge.spec.ask("judge_draws", draws, *arguments[1:]):
            yield Problem(self.key, f"Over {_DRAWS} keys, {complaint}.")
