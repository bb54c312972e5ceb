"""What a check is made of."""

from __future__ import annotations

import enum
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from jaxcrimes.course import Case, Kata
from jaxcrimes.grading._messages import Problem, Sample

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
class KataCheck:
    """One thing that is asked of an answer. Its fields are its options in `[checks.KEY]`.

    The parent process imports every check and must not load JAX, so a check imports JAX, NumPy and
    the modules that use them inside its two halves.

    Attributes:
        key: Its permanent id, as verdicts, weights and `# Fails:` comments give it.
        title: Completes "The answer ...". `{function}` stands for the kata's function.
        sizes: Sizes that the worker half traces, besides the kata's own.
        stands_alone: For a function that cannot be traced: of the other checks only `load` is made.
        is_rehearsed: Whether `watch` may run its worker half on the model answer, in the worker
            that then gets the learner's. It must leave nothing behind but JAX's caches.
    """

    key: ClassVar[str]
    title: ClassVar[str]
    turn: ClassVar[Turn] = Turn.TRACE
    sizes: ClassVar[tuple[int, ...]] = ()
    stands_alone: ClassVar[bool] = False
    is_rehearsed: ClassVar[bool] = False

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        """By default, where kata.toml has a table `[checks.KEY]`."""
        return cls.key in kata.check_options

    @property
    def device_count(self) -> int:
        """How many CPU devices the worker and the judge are to simulate."""
        return 1

    def title_for(self, kata: Kata) -> str:
        return self.title.format(function=kata.function)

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

    def replayed(self, function: Flat, inputs: Sequence[Leaf]) -> Flat:
        """What to run on a failing input, to look for a silent crime."""
        return function


class EveryKataCheck(KataCheck):
    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return True
