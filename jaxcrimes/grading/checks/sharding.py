"""One result of an eager call is split evenly over simulated CPU devices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Excerpt

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Sharding(KataCheck):
    """`result` counts the arrays that the function returns, from 0.

    With `shares_work`, the devices must also share at least half of the arithmetic behind it.
    """

    key = "sharding"
    title = "splits its result over all the devices"
    turn = Turn.LATER_CALLS

    devices: int = 4
    result: int = 0
    shares_work: bool = False

    def __post_init__(self) -> None:
        if self.devices < 2:
            raise ValueError("`devices` must be at least 2")

    @property
    def device_count(self) -> int:
        return self.devices

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.grading._trees import leaves_of

        def call() -> list[Leaf]:
            return leaves_of(worker.function(*worker.arguments(worker.samples.cases[0])))

        leaves = worker.attempt(self.key, "its result's devices were looked at", call) or []
        # A missing result is for the check of shapes to report.
        for leaf in leaves[self.result : self.result + 1]:
            if complaint := self._complaint(leaf):
                message = (
                    f"The result of shape {leaf.shape} {complaint}. Each of the {self.devices} "
                    "devices must hold an equal part of it, and no more. A jitted function places "
                    "its results as the compiler likes, unless it is given `out_shardings`."
                )
                excerpt = Excerpt.of_span(worker.definition)
                worker.problems[self.key] = Problem(self.key, message, excerpt)
            elif self.shares_work:
                self._check_the_work(worker)

    def _check_the_work(self, worker: Worker) -> None:
        from jaxcrimes.evidence.programs.dispatches import unshared_work

        if (jaxpr := worker.trace(self.key, worker.rules.sizes[0])) is None:
            return
        share, stack = unshared_work(jaxpr, self.result)
        if share > 1 / 2:
            message = (
                f"The result is split, but {share:.0%} of the arithmetic behind it is done first, "
                "on arrays that are not. An eager operation runs where its operands are, so split "
                "the input, and the work follows."
            )
            excerpt = Excerpt.of_span((*stack, worker.definition)[0])
            worker.problems[self.key] = Problem(self.key, message, excerpt)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        if self.result not in range(len(judge.program("jit", judge.smallest).outputs)):
            raise judge.spec.misfit("`checks.sharding.result` is the position of no result")
        yield from ()

    def _complaint(self, leaf: Leaf) -> str | None:
        shards = getattr(leaf, "addressable_shards", [])
        if len(shards) != self.devices:
            return f"is on {len(shards)} devices" if len(shards) > 1 else "is on one device"
        if shards[0].data.size * self.devices != leaf.size:
            return f"has a block of shape {shards[0].data.shape} on every device"
        return None
