"""Carries the other observers' experiments on through the rest of the program."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import jax

from jaxcrimes._jax_compat.conversions import TO_NUMBERS, TO_TEXT
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.programs.replay import ProgramRun


class Consequences(Observer):
    examines_late = True

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        yield
        self.experiments.finish()

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return self.experiments.are_running

    def examine(self, run: ProgramRun, deadline: float) -> None:
        self.experiments.follow(run, deadline)

    def on_conversion(self, array: jax.Array, method: str) -> None:
        if method in TO_TEXT or method in TO_NUMBERS:
            self.experiments.note_result(array)
