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
        from jaxcrimes.diagnosis import examine_call

        worker.report(self.key, "its keys were followed")
        arguments = worker.arguments(worker.samples.cases[0])
        diagnosis = examine_call(worker.function, arguments, honour_ignores=False)
        reuse = next((found for found in diagnosis.findings if found.crime == "key-reuse"), None)
        for failed in diagnosis.failed_rules if reuse is None else ():
            # The answer must not pass for want of a rule.
            if failed.rule in ("Keys", "key-reuse", "repeated-key"):
                raise RuntimeError(f"`{failed.rule}` could not run: {failed.error}")
        worker.fail(self.key, reuse)
