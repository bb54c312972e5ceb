"""The function can be traced with no values. Other checks run the program that this exports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxcrimes.grading.checks._check import EveryKataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker


class Jit(EveryKataCheck):
    key = "jit"
    title = "traces under `jax.jit`"
    is_rehearsed = True

    def observe(self, worker: Worker) -> None:
        worker.export(self.key, worker.rules.sizes[0])
