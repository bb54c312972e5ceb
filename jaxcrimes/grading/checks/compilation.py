"""Calling the function again runs compiled code, and compiles nothing new."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Finding

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker

# A jitted call, and a little arithmetic on its way in or out.
_MOST_DISPATCHES = 3
_CALLS_TO_EXPLAIN = 6


class Compilation(KataCheck):
    key = "compile"
    title = "is compiled, and only once"
    turn = Turn.LATER_CALLS

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.compiles_once

    def observe(self, worker: Worker) -> None:
        worker.report(self.key, "its compilations were counted")
        worker.fail(self.key, _compiles_again(worker) or _is_not_compiled(worker))


def _compiles_again(worker: Worker) -> Finding | None:
    from jaxcrimes._jax_compat.exporting import compilations_by
    from jaxcrimes.diagnosis import Investigation

    # The function has been called on the samples already, so nothing is left to compile.
    samples = worker.samples.cases
    count = compilations_by(lambda: [worker.function(*worker.arguments(s)) for s in samples])
    if not count:
        return None
    with Investigation(deep=True, honour_ignores=False) as investigation:
        for _ in range(_CALLS_TO_EXPLAIN):
            worker.function(*worker.arguments(samples[0]))
    for finding in investigation.findings:
        if finding.crime == "recompilation":
            return finding
    message = f"It compiled {count} more times when it was called again."
    fix = "Jit one function, once, and pass what changes as an argument."
    return Finding.at(worker.definition, "recompilation", message, fix, rule="compiles-again")


def _is_not_compiled(worker: Worker) -> Finding | None:
    from jaxcrimes._jax_compat.exporting import dispatches

    jaxpr = worker.trace("jit", worker.rules.sizes[0])
    if jaxpr is None or (count := dispatches(jaxpr)) <= _MOST_DISPATCHES:
        return None
    message = (
        f"Each call runs {count} separate operations from Python. That avoids compiling again, "
        "but gives up the speed that `jax.jit` was there for."
    )
    fix = "Keep it jitted, but jit it once."
    return Finding.at(worker.definition, "recompilation", message, fix, rule="not-compiled")
