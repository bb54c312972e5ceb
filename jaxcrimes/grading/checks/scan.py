"""As the body of a scan that carries its first argument, the function is right at each step."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf, Tree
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

    def record(self, judge: Judge) -> bool:
        if not judge.rules.random:
            list(_right_steps(judge))
        return True

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import leaves_of
        from jaxcrimes.grading.judge import Outcome

        if judge.rules.random or not judge.spec.is_recorded:
            return judge.wrong_values(self.key, self._outcomes(judge))
        # A recording cannot know the answer's own states, which differ by rounding.
        step = judge.program("jit", judge.smallest)
        outcomes = (Outcome(at, args, step(leaves_of(args))) for at, args in _right_steps(judge))
        return judge.wrong_values(self.key, outcomes)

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


def _right_steps(judge: Judge) -> Iterator[tuple[str, tuple[Tree, ...]]]:
    """The arguments of each step, with the states that the oracle goes through."""
    from jaxcrimes.grading._trees import flatten, leaves_of, unflatten

    for cases, _ in judge.batches():
        skeleton, state = flatten(cases[0].args[0])
        for index, case in enumerate(cases):
            arguments = (unflatten(skeleton, state), *case.args[1:])
            if (result := judge.spec.expected(arguments)) is None:
                break
            yield f"At iteration {index}", arguments
            state = leaves_of(result)[: len(state)]
