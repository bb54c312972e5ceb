"""Makes a verdict from the first problem that was found, or from a doubt."""

from __future__ import annotations

import dataclasses
import shlex
from collections.abc import Container, Iterator, Mapping, Sequence

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course import Kata
from jaxcrimes.course.syntax import is_unwritten
from jaxcrimes.grading._advice import advised
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading._scoring import rescore
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading.checks import CheckSettings
from jaxcrimes.records import Check, CheckStatus, Doubt, GroupResult, Verdict, VerdictStatus

_POSTPONED = "checked only when the class is graded."


def verdict_for(
    submission: Submission,
    checks: Sequence[CheckSettings],
    status: VerdictStatus,
    problem: Problem | None,
    unproven: Container[str] = (),
    postponed: Mapping[str, str] | None = None,
    by_group: Mapping[str, str] | None = None,
) -> Verdict:
    """Checks before the problem passed, unless `unproven`; those after it are skipped.

    `by_group` has the key of the check that a group of cases failed, if not the problem's.
    """
    kata, source, outcomes, reached = submission.kata, submission.source or "", [], True
    untouched = status == "failed" and submission.is_starter
    is_to_write = status == "failed" and kata.starts_from != "mistake"
    if is_to_write and (
        is_unwritten(source, kata.function) or (untouched and kata.starts_from == "contract")
    ):
        advice = "Write it, from the contract in the brief."
        problem, untouched = (
            Problem("eager", f"`{kata.function}` is not written yet. {advice}"),
            True,
        )
    for check in (check for check in checks if check.can_fail):
        title = check.title_for(kata)
        if problem and check.key == problem.check:
            outcomes.append(Check(title, "failed", problem.message, problem.excerpt, check.key))
            reached = False
        elif reached and postponed and check.key in postponed:
            message = f"{_POSTPONED} {postponed[check.key]}".strip()
            outcomes.append(Check(title, "skipped", message, key=check.key))
        else:
            passed = reached and check.key not in unproven
            outcomes.append(Check(title, "passed" if passed else "skipped", key=check.key))
    doubt = problem.doubt if problem else None
    if doubt and doubt.kind == "machine" and kata.requirements and not doubt.is_limit:
        needs = f"The kata needs `pip install {shlex.join(kata.requirements)}`."
        doubt = Doubt(doubt.kind, f"{doubt.reason} {needs}")
    is_judged = status in ("passed", "failed") and not untouched
    verdict = Verdict(
        kata.id,
        submission.file,
        status,
        0,
        kata.points,
        tuple(outcomes),
        (advised(problem.finding, kata),) if problem and problem.finding else (),
        doubt=doubt,
        version=kata.version,
        built_in=kata.folder.parent == bundled_folder("katas"),
        untouched=untouched,
        groups=tuple(_groups(kata, problem, by_group or {}) if is_judged else ()),
    )
    return rescore(verdict, kata)


def _groups(
    kata: Kata, problem: Problem | None, by_group: Mapping[str, str]
) -> Iterator[GroupResult]:
    for group in kata.groups:
        check = by_group.get(group.name, problem.check if problem else "")
        status: CheckStatus = "failed" if check else "passed"
        if group.is_hidden and kata.is_recorded:
            status, check = "skipped", ""
        yield GroupResult(kata.public_name(group), group.points, status, check)


def ungraded(submission: Submission, checks: Sequence[CheckSettings], doubt: Doubt) -> Verdict:
    """None of the kata's checks is failed, since nothing is known about the answer."""
    problem = Problem("", doubt.reason, doubt=doubt)
    verdict = verdict_for(submission, checks, "error", problem, [check.key for check in checks])
    failure = Check("could be graded", "failed", (verdict.doubt or doubt).reason, key="grader")
    return dataclasses.replace(verdict, checks=(*verdict.checks, failure))
