"""Counts what every answer costs, and holds it to the limits that a kata may set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.course import Rules
from jaxcrimes.grading._doubts import our_fault
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import EveryKataCheck
from jaxcrimes.grading.checks.grad import Grad
from jaxcrimes.grading.checks.graph import Graph
from jaxcrimes.profile_records import bytes_text
from jaxcrimes.records import MEASURES, Cost, Costs, Finding, Measure, Saving

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


@dataclass(frozen=True)
class CostLimits(EveryKataCheck):
    """With `gradient`, what is counted is the gradient of the sum of the float results."""

    key = "cost"
    title = "costs no more than the contract allows"
    is_rehearsed = True

    size: int | None = None
    gradient: bool = False
    arithmetic: int | None = None
    memory: int | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        for name in ("size", *MEASURES):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise ValueError(f"`{name}` must be at least 1")

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,) if self.size else ()

    @property
    def can_fail(self) -> bool:
        return any(getattr(self, measure) for measure in MEASURES)

    def size_for(self, rules: Rules) -> int:
        """By default the largest that is traced anyway, which `cases` is known to make."""
        return self.size or max(*rules.sizes, rules.fixed_graph * Graph.sizes[1])

    def observe(self, worker: Worker) -> None:
        if self.can_fail:
            self._count(worker)
            return
        # Without a limit, nothing that happens here may cost the answer its pass.
        try:
            self._count(worker)
        except Exception as error:
            worker.notes.append(f"Its cost could not be counted: {our_fault(error).reason}")

    def _count(self, worker: Worker) -> None:
        from jaxcrimes.evidence.programs.totals import totals_of
        from jaxcrimes.grading.worker._costliest import savings

        def differentiated(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            return Grad().replayed(function, inputs), inputs

        size, transform = self.size_for(worker.rules), differentiated if self.gradient else None
        worker.report(self.key, f"JAX traced `{worker.name}` at size {size}, to count its cost")
        jaxpr = worker.quick_trace(size, transform)
        if jaxpr is None and self.can_fail:
            jaxpr = worker.trace(self.key, size, transform)
        if jaxpr is None:
            return
        totals = totals_of(jaxpr, guessed_passes=size)
        is_guessed = any(loop.is_guessed for place in totals.steps for loop in place.loops)
        figures = totals.arithmetic.total(), totals.memory, totals.steps.total()
        cost = Cost(size, *figures, self.gradient, is_guessed)
        worker.costs = Costs(cost, savings=savings(totals, worker.definition))
        for saving in worker.costs.savings:
            amount, limit = getattr(cost, saving.measure), getattr(self, saving.measure)
            if limit and amount > limit:
                message = (
                    f"At size {size}, {'its gradient' if self.gradient else 'it'} takes "
                    f"{_text(saving.measure, amount)}, and the limit is "
                    f"{_text(saving.measure, limit)}."
                )
                worker.problems[self.key] = self._problem(message, saving)
                return

    def _problem(self, over_the_limit: str, saving: Saving) -> Problem:
        at, advice = saving.excerpt, saving.advice
        if saving.measure == "memory":
            # The first sentence says what is held, and the rest how to hold less.
            held, _, cure = advice.partition(". ")
            message = f"{over_the_limit} {held}."
            finding = Finding(
                "memory", at.file, at.line, message, cure, excerpt=at, rule="memory-limit"
            )
            return Problem.of_finding(self.key, finding)
        if saving.measure == "steps" and self.memory:
            advice += " If that takes too much memory, do them in batches."
        return Problem(self.key, f"{over_the_limit} {advice}", at)


def _text(measure: Measure, amount: int) -> str:
    if measure == "memory":
        return f"{bytes_text(amount)} of memory"
    return f"{amount:,} {'sequential steps' if measure == 'steps' else 'arithmetic operations'}"
