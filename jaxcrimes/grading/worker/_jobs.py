"""What the parent can ask of a worker."""

from __future__ import annotations

import contextlib

from jax import device_put

from jaxcrimes.diagnosis import examine_call
from jaxcrimes.grading._messages import (
    Evidence,
    ExamineRequest,
    Judgement,
    Problem,
    ReplayRequest,
    job,
)
from jaxcrimes.grading._trees import Leaf, leaves_of, unflatten, unpack_leaves
from jaxcrimes.grading.checks import from_options
from jaxcrimes.grading.worker._debugging_aids import DebuggingAids
from jaxcrimes.grading.worker._loading import Answer, NothingToExamine
from jaxcrimes.grading.worker._running_line import keep_reporting
from jaxcrimes.grading.worker._worker import Worker, muted
from jaxcrimes.processes import Report


@job
def examine(report: Report, request: ExamineRequest) -> Evidence:
    """Run the worker half of each check."""
    aids = DebuggingAids(report, request.answer.file)
    return aids.added_to(_examine(aids.report, request))


def _examine(report: Report, request: ExamineRequest) -> Evidence:
    answer = Answer(request.answer, report)
    keep_reporting(report, answer.file)
    try:
        worker = Worker(answer, request, report)
    except NothingToExamine as failure:
        return Evidence((failure.problem,), answer.notes, doubt_if_failed=answer.doubt)
    keys = list(request.checks)
    for check in sorted(from_options(request.checks), key=lambda check: check.turn):
        # Only the first failure in the table is shown.
        if worker.problems.keys().isdisjoint(keys[: keys.index(check.key)]):
            # What the function prints is shown for one trace and the eager calls, and no more.
            with contextlib.nullcontext() if check.key in ("jit", "eager") else muted():
                check.observe(worker)
    return worker.evidence()


@job
def replay(report: Report, request: ReplayRequest) -> Judgement:
    """Run an input on which the answer was wrong, to name a silent crime that explains it."""
    function, (check,) = Answer(request.answer, report).load(), from_options(request.check)
    leaves = device_put(unpack_leaves(request.arguments))

    def flat(*leaves: Leaf) -> list[Leaf]:
        return leaves_of(function(*unflatten(request.arguments.skeleton, leaves)))

    program = check.replayed(flat, leaves)
    for finding in examine_call(program, leaves, honour_ignores=False).findings:
        # Side effects have been ruled out, so such a finding is a `print`, which explains nothing.
        if finding.crime != "side-effects":
            return Judgement(Problem.of_finding(check.key, finding))
    return Judgement()
