"""Results for many keys satisfy the spec's `judge_draws`. The first argument is the key."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Tree
    from jaxcrimes.grading.judge import Judge

_DRAWS = 3000


class Statistics(KataCheck):
    key = "statistics"
    title = "draws from the right distribution"

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.random

    def record(self, judge: Judge) -> bool:
        if judge.evidence.programs:
            _of_the_model(judge, _draws(judge))
        return False

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading.judge import NotRecorded
        from jaxcrimes.grading.judge._distributions import departure

        draws = _draws(judge)
        # Only a warning, since the contract may allow other distributions than the model's.
        if judge.spec.is_recorded and (
            found := departure(draws, _of_the_model(judge), judge.rules)
        ):
            raise NotRecorded(f"It will probably fail then: over {_DRAWS} keys, {found}.")
        if complaint := judge.spec.ask("judge_draws", draws, *_arguments(judge)[1:]):
            yield Problem(self.key, f"Over {_DRAWS} keys, {complaint}.")


def _arguments(judge: Judge) -> tuple[Tree, ...]:
    return judge.cases(judge.smallest, judge.rounds[0])[0].args


def _draws(judge: Judge) -> Tree:
    import numpy as np
    from jax import device_put

    from jaxcrimes.grading._trees import leaves_of, unflatten

    program = judge.program("jit", judge.smallest)
    key, *others = leaves_of(_arguments(judge))
    # Copying them in for every draw would take longer than the draws do.
    others = device_put(others)
    generator = np.random.default_rng(judge.seed)
    keys = generator.integers(2**32, size=(_DRAWS, *key.shape), dtype=key.dtype)
    columns = zip(*(program([fresh, *others]) for fresh in keys), strict=True)
    return unflatten(program.skeleton, map(np.stack, columns))


def _of_the_model(judge: Judge, draws: Tree = None) -> Tree:
    """What a handout keeps of the model answer's draws. `draws` is for when it is recorded."""
    from jaxcrimes.grading.judge._distributions import distribution

    return judge.spec.worked_out(
        "distribution", _arguments(judge), lambda _: distribution(draws, judge.rules)
    )
