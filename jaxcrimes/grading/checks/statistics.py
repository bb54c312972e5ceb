"""Results for many keys satisfy the spec's `judge_draws`. The first argument is the key."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Tree
    from jaxcrimes.grading.judge import Judge

# With fewer, chance alone would part two right answers' distributions.
_USUAL_DRAWS = 3000


@dataclass(frozen=True)
class Statistics(KataCheck):
    """`size` is one of the kata's sizes, by default the smallest."""

    key = "statistics"
    title = "gives the right results over many keys"

    draws: int = _USUAL_DRAWS
    size: int | None = None

    def __post_init__(self) -> None:
        if self.draws < 2:
            raise ValueError("`draws` must be at least 2")

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.random

    def record(self, judge: Judge) -> bool:
        if judge.evidence.programs and self.draws >= _USUAL_DRAWS:
            self._of_the_model(judge, self._draws(judge))
        return False

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading.judge import NotRecorded
        from jaxcrimes.grading.judge._distributions import departure

        draws = self._draws(judge)
        # Only a warning, since the contract may allow other distributions than the model's.
        is_compared = judge.spec.is_recorded and self.draws >= _USUAL_DRAWS
        if is_compared and (found := departure(draws, self._of_the_model(judge), judge.rules)):
            raise NotRecorded(f"It will probably fail then: over {self.draws} keys, {found}.")
        if complaint := judge.spec.ask("judge_draws", draws, *self._arguments(judge)[1:]):
            yield Problem(self.key, f"Over {self.draws} keys, {complaint}.")

    def _size(self, judge: Judge) -> int:
        if (size := self.size or judge.smallest) not in judge.rules.sizes:
            raise judge.spec.misfit("`checks.statistics.size` must be one of `grading.sizes`")
        return size

    def _arguments(self, judge: Judge) -> tuple[Tree, ...]:
        return judge.cases(self._size(judge), judge.rounds[0])[0].args

    def _draws(self, judge: Judge) -> Tree:
        import numpy as np
        from jax import device_put

        from jaxcrimes.grading._trees import leaves_of, unflatten

        program = judge.program("jit", self._size(judge))
        key, *others = leaves_of(self._arguments(judge))
        # Copying them in for every draw would take longer than the draws do.
        others = device_put(others)
        generator = np.random.default_rng(judge.seed)
        keys = generator.integers(2**32, size=(self.draws, *key.shape), dtype=key.dtype)
        columns = zip(*(program([fresh, *others]) for fresh in keys), strict=True)
        return unflatten(program.skeleton, map(np.stack, columns))

    def _of_the_model(self, judge: Judge, draws: Tree = None) -> Tree:
        """What a handout keeps of the model answer's draws. `draws` is for when it is recorded."""
        from jaxcrimes.grading.judge._distributions import distribution

        return judge.spec.worked_out(
            "distribution", self._arguments(judge), lambda _: distribution(draws, judge.rules)
        )
