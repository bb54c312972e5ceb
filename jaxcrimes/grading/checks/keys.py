"""No random key is drawn from or split twice."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading.checks._check import KataCheck, Turn

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker


class Keys(KataCheck):
    key = "keys"
    title = "uses each random key once"
    turn = Turn.LATER_CALLS

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.random

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.diagnosis import diagnose

        worker.report(self.key, "its keys were followed")
        findings = diagnose(worker.function, *worker.arguments(worker.samples.cases[0]))
        worker.fail(self.key, next((f for f in findings if f.crime == "key-reuse"), None))
