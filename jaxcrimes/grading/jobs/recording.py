"""Asks a spec all that a judge will ask of it, for a handout that is to do without its code."""

from __future__ import annotations

import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from jaxcrimes.course import Recording
from jaxcrimes.grading._messages import JudgeRequest, Recorded, job
from jaxcrimes.grading.jobs._checks import from_options
from jaxcrimes.grading.jobs.judging import samples_of
from jaxcrimes.grading.judge import SAMPLE_ROUND, Judge, RecordedSpec, Spec
from jaxcrimes.processes import Report
from jaxcrimes.records import FORMAT


@job
def record(report: Report, request: JudgeRequest) -> Recorded:
    # So that a spec which ignores its `rng` gives the same handout twice.
    random.seed(0)
    np.random.seed(0)
    folder, kata = Path(request.spec.folder), request.spec.kata
    code = Spec(folder, kata, with_hidden_cases=False)
    recording = Recording(FORMAT, code.parameters, code.functions, {})
    judge = Judge(RecordedSpec(folder, kata, recording, code), request, report, hidden=False)
    for size in judge.rules.sizes:
        rounds = [SAMPLE_ROUND, *judge.rounds] if size == judge.smallest else judge.few_rounds
        for case in (case for number in rounds for case in judge.cases(size, number)):
            judge.spec.expected(case.args)
    postponed = [check.key for check in from_options(request.checks) if not check.record(judge)]
    # A group is also judged by itself, and then a scan goes through other states.
    for group in (group for group in request.spec.groups if not group.is_hidden):
        of_group = Judge(judge.spec, replace(request, group=group), report, hidden=False)
        for check in from_options(request.checks):
            check.record(of_group)
    samples_of(judge.spec, request.spec)
    return Recorded(recording, tuple(postponed))
