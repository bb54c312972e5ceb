"""As the body of a scan that carries its first argument, the function is right at each step."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge, Outcome
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


class Scan(KataCheck):
    key = "scan"
    title = "is right step after step under `lax.scan`"
    is_rehearsed = True

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return "scan" in kata.rules.transforms

    def observe(self, worker: Worker) -> None:
        from jax.lax import scan

        from jaxcrimes.grading._trees import leaves_of

        cases = worker.samples.cases
        carried = len(leaves_of(worker.arguments(cases[0])[0]))

        def stepped(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            def step(state: list[Leaf], others: Sequence[Leaf]) -> tuple[list[Leaf], list[Leaf]]:
                result = function(*state, *others)
                return result[:carried], result

            def steps(*leaves: Leaf) -> list[Leaf]:
                return scan(step, list(leaves[:carried]), leaves[carried:], len(cases))[1]

            return steps, [*inputs[:carried], *worker.stacked(inputs[carried:])]

        worker.export(self.key, worker.rules.sizes[0], stepped)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        return judge.wrong_values(self.key, self._outcomes(judge))

    def _outcomes(self, judge: Judge) -> Iterator[Outcome]:
        from jaxcrimes.grading._trees import flatten, unflatten
        from jaxcrimes.grading.judge import Outcome, row

        program = judge.program(self.key, judge.smallest)
        for cases, stacked in judge.batches():
            skeleton, state = flatten(cases[0].args[0])
            results = program([*state, *stacked[len(state) :]])
            for index, case in enumerate(cases):
                arguments = (unflatten(skeleton, state), *case.args[1:])
                yield Outcome(f"At iteration {index}", arguments, row(results, index))
                # Each step is judged from the state that it really had, so rounding cannot pile up.
                state = row(results, index)[: len(state)]
