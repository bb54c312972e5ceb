"""What a check is made of."""

from __future__ import annotations

import enum
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from jaxcrimes.course import Case, Kata
from jaxcrimes.grading._messages import Problem, Sample
from jaxcrimes.grading.checks._settings import CheckSettings

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge, Spec
    from jaxcrimes.grading.worker import Flat, Worker


class Turn(enum.IntEnum):
    """When a worker half runs. Tracing goes first: a warm jit cache would hide what a body does."""

    TRACE = 0
    FIRST_CALL = 1
    LATER_CALLS = 2


@dataclass(frozen=True)
class KataCheck(CheckSettings):
    """One thing that is asked of an answer.

    The parent process imports every check and must not load JAX, so a check imports JAX, NumPy and
    the modules that use them inside its two halves.
    """

    turn: ClassVar[Turn] = Turn.TRACE

    def samples(self, spec: Spec, cases: Sequence[Case], seed: int) -> Iterator[Sample]:
        """Inputs for the worker half besides the kata's own `cases`. It runs in the judge."""
        yield from ()

    def observe(self, worker: Worker) -> None:
        """The worker half: it has the answer's Python and samples, and no oracle."""

    def judge(self, judge: Judge) -> Iterator[Problem]:
        """The judge half: it has the oracle and what the worker exported. The first problem counts.

        It is run again on a kata's hidden cases, and what it then says is kept from the learner.
        """
        yield from ()

    def record(self, judge: Judge) -> bool:
        """For a handout, ask the spec what the judge half will, besides cases and their results.

        False if the questions depend on the answer, so that only the class's
        grading can decide the check.
        """
        return True

    def replayed(self, function: Flat, inputs: Sequence[Leaf]) -> Flat:
        """What to run on a failing input, to look for a silent crime."""
        return function


class EveryKataCheck(KataCheck):
    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return True
