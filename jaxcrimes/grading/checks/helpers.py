"""A helper whose contract the brief states agrees with its namesake in spec.py."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem, Sample
from jaxcrimes.grading.checks._check import KataCheck, Turn

if TYPE_CHECKING:
    from jaxcrimes.course import Case
    from jaxcrimes.grading.judge import Judge, Spec
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Helpers(KataCheck):
    """`shapes` gives each helper's arguments, all float arrays. An answer may do without one."""

    key = "helpers"
    title = "keeps the contract of each helper"
    turn = Turn.LATER_CALLS

    shapes: dict[str, tuple[tuple[int, ...], ...]] = field(default_factory=dict)

    def samples(self, spec: Spec, cases: Sequence[Case], seed: int) -> Iterator[Sample]:
        from jaxcrimes.grading.helper_trials import inputs_from_spec

        return inputs_from_spec(spec, self.shapes, cases, seed)

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.grading.helper_trials import call_helpers

        worker.helper_calls += call_helpers(worker, self.key, self.shapes)

    def record(self, judge: Judge) -> bool:
        from jaxcrimes.grading.helper_trials import record_inputs

        # Any other helper is tried on what the answer passes to it.
        return self.shapes.keys() <= record_inputs(judge, self.key, self.shapes)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading.helper_trials import broken_contracts

        if not judge.is_hidden:
            yield from broken_contracts(judge, self.key, self.shapes)
