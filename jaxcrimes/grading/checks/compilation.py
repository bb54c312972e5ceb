"""Calling the function again runs compiled code, and compiles nothing new."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.grading.checks.graph import busiest_loop
from jaxcrimes.records import Finding

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker

_CALLS_TO_EXPLAIN = 6


@dataclass(frozen=True)
class Compilation(KataCheck):
    """`programs` is the most that an eager call may run, at the smallest size."""

    key = "compile"
    title = "is compiled, and only once"
    turn = Turn.LATER_CALLS

    # A jitted call, and a little arithmetic on its way in or out.
    programs: int = 3

    def __post_init__(self) -> None:
        if self.programs < 1:
            raise ValueError("`programs` must be at least 1")

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.compiles_once

    def observe(self, worker: Worker) -> None:
        worker.report(self.key, "its compilations were counted")
        worker.fail(self.key, _compiles_again(worker) or _is_not_compiled(worker, self.programs))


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


def _is_not_compiled(worker: Worker, most: int) -> Finding | None:
    from jaxcrimes._jax_compat.exporting import dispatches

    jaxpr = worker.trace("jit", worker.rules.sizes[0])
    if jaxpr is None or (count := dispatches(jaxpr)) <= most:
        return None
    message = (
        f"Each call runs {count} separate operations from Python. Sending one takes longer than "
        f"running it, and this kata allows {most}."
    )
    fix = "Run it as one program, under a `jax.jit` that is made once."
    loop = busiest_loop(jaxpr, worker.definition)
    return Finding.at(loop, "op-by-op", message, fix, rule="not-compiled")
