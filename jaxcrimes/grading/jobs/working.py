"""What the parent can ask of a worker."""

from __future__ import annotations

import contextlib
import io
import warnings

import jax.numpy as jnp
import numpy as np
from jax import device_put, grad, make_jaxpr, vmap

from jaxcrimes._jax_compat.exporting import serialize
from jaxcrimes.diagnosis import Investigation, examine_call
from jaxcrimes.grading._messages import (
    AnswerFile,
    Done,
    Evidence,
    ExamineRequest,
    Judgement,
    Problem,
    ReplayRequest,
    job,
)
from jaxcrimes.grading._trees import Leaf, leaves_of, unflatten, unpack_leaves
from jaxcrimes.grading.jobs._checks import from_options
from jaxcrimes.grading.worker import (
    Answer,
    DebuggingAids,
    NothingToExamine,
    Worker,
    cause_of,
    keep_reporting,
    muted,
    set_up_jax,
    slip_in,
)
from jaxcrimes.processes import Report


@job
def warm_up(report: Report, request: AnswerFile) -> Done:
    """Start JAX's backend, compiler and exporter now, so that the next check need not wait."""
    set_up_jax(request.devices, request.compilation_cache)

    def sample(x: Leaf) -> Leaf:
        return jnp.where(x[0] > 0, x * 2, 0).sum()

    with Investigation():
        batch = device_put(np.ones((2, 2), np.float32))
        serialize(make_jaxpr(vmap(grad(sample)))(batch))
        (batch + 1).block_until_ready()
    return Done()


@job
def rehearse(report: Report, request: ExamineRequest) -> Evidence:
    """Run the model answer, to fill JAX's caches or for its cost. Nothing else of it is told."""

    def ignore(**progress: object) -> None:
        pass

    with contextlib.redirect_stderr(io.StringIO()), muted(), warnings.catch_warnings():
        try:
            worker = Worker(Answer(request.answer, ignore), request, ignore)
        except NothingToExamine:
            return Evidence()
        _observe(worker, request)
    return Evidence(costs=worker.costs)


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
    _observe(worker, request)
    return worker.evidence()


def _observe(worker: Worker, request: ExamineRequest) -> None:
    keys = list(request.checks)
    for check in sorted(from_options(request.checks), key=lambda check: check.turn):
        # Only the first failure in the table is shown.
        if worker.problems.keys().isdisjoint(keys[: keys.index(check.key)]):
            # What the function prints is shown for one trace and the eager calls, and no more.
            with contextlib.nullcontext() if check.key in ("jit", "eager") else muted():
                check.observe(worker)


@job
def replay(report: Report, request: ReplayRequest) -> Judgement:
    """Run an input on which the answer was wrong, to find a silent crime or another cause."""
    answer = Answer(request.answer, report)
    function, (check,) = answer.load(), from_options(request.check)
    leaves = device_put(unpack_leaves(request.arguments))

    def flat(*leaves: Leaf) -> list[Leaf]:
        return leaves_of(function(*unflatten(request.arguments.skeleton, leaves)))

    program = check.replayed(flat, leaves)
    # Side effects have been ruled out, so such a finding is a `print`, which explains nothing.
    findings = examine_call(program, leaves, honour_ignores=False).findings
    crime = next((each for each in findings if each.crime != "side-effects"), None)
    cause = None
    if request.wrong and not (crime and crime.is_certain):
        cause = cause_of(check.key, request.wrong, function)
    if request.wrong and not (crime or cause):
        cause = slip_in(check.key, request.wrong, function, answer, request.starter)
    is_surer = cause and (cause.excerpt or not crime)
    return Judgement(Problem.of_finding(check.key, crime) if crime and not is_surer else cause)
