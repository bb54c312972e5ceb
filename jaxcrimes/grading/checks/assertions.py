"""The answer's own runtime assertions fail exactly where the spec's `is_valid` is false."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck
from jaxcrimes.records import Excerpt

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


# How every version of JAX prints a traced value.
_TRACER = re.compile(r"Traced<|Tracer[<(]")


class Assertions(KataCheck):
    key = "assertions"
    title = "fails an assertion on bad input, and only there"

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.assertions

    def observe(self, worker: Worker) -> None:
        import jax.numpy as jnp

        def all_hold(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            def program(*leaves: Leaf) -> list[Leaf]:
                function(*leaves)
                held = [jnp.all(assertion.predicate) for assertion in worker.assertions]
                return [jnp.array([True, *held]).all()]

            return program, inputs

        worker.export(self.key, worker.rules.sizes[0], all_hold)
        if self.key not in worker.problems and (problem := _shows_a_tracer(worker)):
            worker.problems[self.key] = problem

    def record(self, judge: Judge) -> bool:
        for case in judge.each_case(judge.smallest, judge.rounds):
            judge.spec.ask("is_valid", *case.args)
        return True

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import leaves_of, pack

        program = judge.program(self.key, judge.smallest)
        for case in judge.each_case(judge.smallest, judge.rounds):
            held = all(leaf.all() for leaf in program(leaves_of(case.args)))
            if held != bool(judge.spec.ask("is_valid", *case.args)):
                complaint = (
                    "an assertion must fail, but none does"
                    if held
                    else "an assertion fails, but none should"
                )
                message = f"For {case.name}, {complaint}.\n{judge.table(case.args)}"
                yield Problem(self.key, message, example=pack(case.args))


def _shows_a_tracer(worker: Worker) -> Problem | None:
    for assertion in worker.assertions:
        if _TRACER.search(assertion.message):
            message = (
                f"Under `jax.jit` this assertion's message is {assertion.message[:200]!r}: it was "
                "formatted while JAX traced, before there was a value to show. Leave a placeholder "
                'in a plain string, and pass the value after it: `"got {x}", {"x": x}`.'
            )
            file = worker.definition.file
            place = re.search(rf"^ *at {re.escape(file)}:(\d+)", str(assertion), re.MULTILINE)
            excerpt = Excerpt.of_line(file, int(place[1])) if place else None
            return Problem(Assertions.key, message, excerpt)
    return None
