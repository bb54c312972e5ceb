"""An eager call really donates the buffers of one argument."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Excerpt

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Donation(KataCheck):
    """`argument` is the position of the one to donate. The caller keeps all the others."""

    key = "donation"
    title = "donates the buffer that it should, and no other"
    turn = Turn.LATER_CALLS

    argument: int = 0

    def observe(self, worker: Worker) -> None:
        import jax.numpy as jnp

        from jaxcrimes.grading._trees import leaves_of, map_leaves

        def call() -> list[list[bool]]:
            # Copies, since a buffer that is shared with NumPy cannot be given away.
            arguments = map_leaves(jnp.copy, worker.arguments(worker.samples.cases[0]))
            worker.call(arguments)
            return [[leaf.is_deleted() for leaf in leaves_of(each)] for each in arguments]

        if self.argument not in range(len(worker.samples.parameters)):
            return
        deleted = worker.attempt(self.key, "its buffers were followed", call)
        for position, are_gone in enumerate(deleted or ()):
            name = worker.samples.parameters[position]
            if position == self.argument and not all(are_gone):
                message = (
                    f"After a call, `{name}` still has its buffer, so the result needed new "
                    f"memory. Donate `{name}` itself, and not a copy, to a jitted function that "
                    "returns an array of the same shape and dtype."
                )
            elif position != self.argument and any(are_gone):
                message = f"A call deletes `{name}`, which the caller keeps. Do not donate it."
            else:
                continue
            excerpt = Excerpt.of_span(worker.definition)
            worker.problems.setdefault(self.key, Problem(self.key, message, excerpt))

    def judge(self, judge: Judge) -> Iterator[Problem]:
        if self.argument not in range(len(judge.spec.parameters)):
            raise judge.spec.misfit("`checks.donation.argument` is the position of no argument")
        yield from ()
