"""What the parent can ask of a judge."""

from __future__ import annotations

import contextlib

from jaxcrimes._jax_compat.exporting import simulate_devices
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import (
    Done,
    Judgement,
    JudgeRequest,
    Problem,
    Sample,
    Samples,
    SpecRequest,
    job,
)
from jaxcrimes.grading._trees import pack
from jaxcrimes.grading.checks._check import KataCheck
from jaxcrimes.grading.jobs._checks import from_options
from jaxcrimes.grading.judge import (
    IN_THE_MEANTIME,
    SAMPLE_ROUND,
    Judge,
    NotRecorded,
    Spec,
    UnusableEvidence,
    load_spec,
)
from jaxcrimes.processes import Report

_HIDDEN_FAILURE = (
    "It passes this check on the cases that you have, and fails it on one that the course keeps "
    "back. Read the contract again, and look for an input that your code does not allow for."
)


@job
def samples(report: Report, request: SpecRequest) -> Samples:
    """What the worker is given in place of the spec: shapes, and a few inputs."""
    simulate_devices(request.devices)
    spec = load_spec(request.folder, request.kata)
    try:
        return samples_of(spec, request)
    except NotRecorded:
        raise spec.misfit("the handout has no inputs of a size that it asks for") from None


def samples_of(spec: Spec, request: SpecRequest) -> Samples:
    cases = {size: spec.cases(request.seed, size, SAMPLE_ROUND) for size in request.sizes}
    shown = cases[request.sizes[0]]
    if request.groups:
        _check_groups(spec, request)

    def made_by(check: KataCheck) -> tuple[Sample, ...]:
        return tuple(spec.samples(check.key, lambda code: check.samples(code, shown, request.seed)))

    return Samples(
        spec.parameters,
        spec.functions,
        {str(size): pack(cases[size][0].args, with_data=False) for size in cases},
        tuple(Sample(case.name, pack(case.args)) for case in shown),
        {check.key: made_by(check) for check in from_options(request.checks)},
    )


def _check_groups(spec: Spec, request: SpecRequest) -> None:
    for hidden in (False,) if spec.is_recorded else (False, True):
        is_drawn = spec.has_hidden_cases or not hidden
        cases = spec.cases(request.seed, request.sizes[0], SAMPLE_ROUND, hidden) if is_drawn else []
        wanted = sorted(group.name for group in request.groups if group.is_hidden == hidden)
        if (found := sorted({case.group for case in cases})) != wanted:
            whose = "hidden" if hidden else "visible"
            raise spec.misfit(f"its {whose} groups are {wanted}, and its cases have {found}")


@job
def compile_invariants(report: Report, request: SpecRequest) -> Done:
    """Compile the spec's invariants while the worker is busy. `rule` reports mistakes in them."""
    spec = load_spec(request.folder, request.kata)
    # Only the invariants run in another thread, since `cases` may keep state.
    with contextlib.suppress(Doubted):
        arguments = spec.cases(request.seed, request.sizes[0], SAMPLE_ROUND)[0].args
        IN_THE_MEANTIME.submit(spec.broken_invariant, spec.expected(arguments), arguments)
    return Done()


@job
def rule(report: Report, request: JudgeRequest) -> Judgement:
    """Run the judge half of each check, up to the first problem."""
    spec = load_spec(request.spec.folder, request.spec.kata)
    shown, hidden = (Judge(spec, request, report, hidden) for hidden in (False, True))
    postponed: dict[str, str] = {}
    group = request.group
    for check in from_options(request.checks):
        report(check=check.key, doing="its compiled program ran")
        try:
            if not (group and group.is_hidden) and (problem := _first_problem(check, shown)):
                return Judgement(problem, postponed)
        except NotRecorded as warning:
            postponed[check.key] = str(warning)
        has_hidden = group.is_hidden if group else spec.has_hidden_cases
        if has_hidden and _first_problem(check, hidden):
            return Judgement(Problem(check.key, _HIDDEN_FAILURE, is_hidden=True))
    return Judgement(None, postponed)


def _first_problem(check: KataCheck, judge: Judge) -> Problem | None:
    try:
        return next(check.judge(judge), None)
    except UnusableEvidence as error:
        return Problem(check.key, f"The exported program could not be run ({error}).")
