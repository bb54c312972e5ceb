"""An eager call really donates the buffers of one argument."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Excerpt
from jaxcrimes.source import Span

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Donation(KataCheck):
    """`argument` is the position of the one to donate. The caller keeps all the others.

    With `no_copies`, an eager call may make no other array as large as the largest in it.
    """

    key = "donation"
    title = "donates the buffer that it should, and no other"
    turn = Turn.LATER_CALLS

    argument: int = 0
    no_copies: bool = False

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
        if self.key not in worker.problems:
            for message, span in itertools.islice(self._wasted(worker), 1):
                worker.problems[self.key] = Problem(self.key, message, Excerpt.of_span(span))

    def _wasted(self, worker: Worker) -> Iterator[tuple[str, Span]]:
        """The ways in which the buffer can be gone, with no memory saved."""
        from jaxcrimes._jax_compat.jaxprs import opened
        from jaxcrimes.evidence.code.stacks import own_stack
        from jaxcrimes.evidence.programs.costs import bytes_of
        from jaxcrimes.evidence.programs.dispatches import donated_to, leading_to, new_arrays_like
        from jaxcrimes.grading._trees import leaves_of, unflatten

        if (jaxpr := worker.trace(self.key, worker.rules.sizes[0])) is None:
            return
        body, name = opened(jaxpr), worker.samples.parameters[self.argument]
        arguments = unflatten(worker.samples.cases[0].arguments.skeleton, itertools.count())
        arrays = [body.invars[position] for position in leaves_of(arguments[self.argument])]
        used = leading_to(body, body.outvars)
        for array in arrays:
            call = next((each for each in body.eqns if array in donated_to(each)), None)
            if call is None:
                message = (
                    f"After a call, `{name}` is deleted, but it was donated to no jitted "
                    "function, so the result needed new memory all the same."
                )
                yield message, worker.definition
            elif call not in used:
                message = (
                    f"This call takes the buffer of `{name}`, and what it returns is thrown away. "
                    "The result must come from the call that donates."
                )
                yield message, (*own_stack(call), worker.definition)[0]
        if self.no_copies and arrays:
            for equation in new_arrays_like(body, max(arrays, key=bytes_of)):
                message = (
                    f"In an eager call, this makes another array as large as `{name}`, and so "
                    "spends the memory that donating was to save. Only inside a jitted function "
                    "can the compiler do without such an array."
                )
                yield message, (*own_stack(equation), worker.definition)[0]

    def judge(self, judge: Judge) -> Iterator[Problem]:
        if self.argument not in range(len(judge.spec.parameters)):
            raise judge.spec.misfit("`checks.donation.argument` is the position of no argument")
        yield from ()
