"""Grades a pack's own files, to prove that each gets the verdict that it should."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from jaxcrimes.authoring._layout import Mistake, layout_mistakes
from jaxcrimes.authoring._trials import Trial, trials_of
from jaxcrimes.course import HIDDEN_CASES, Course, Kata
from jaxcrimes.grading import Grader, GraderError
from jaxcrimes.grading._grader import MOST_AT_ONCE


@dataclass(frozen=True)
class Progress:
    """One kata's outcome, or with no `kata`, that of the pack's own files."""

    kata: Kata | None
    gradings: int
    mistakes: list[Mistake]


def check_pack(
    course: Course, katas: Sequence[Kata], seeds: Sequence[int], timeout: float
) -> Iterator[Progress]:
    """Model answers are tried with every seed, and the other files with the first half."""
    misplaced = list(layout_mistakes(course, katas))
    if in_pack := [mistake for mistake in misplaced if mistake.file.parent == course.folder]:
        yield Progress(None, 0, in_pack)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
    with Grader(timeout, one_author=True) as grader:
        try:
            for kata in katas:
                mistakes = [m for m in misplaced if m.file.is_relative_to(kata.folder)]
                trials = _worth_running(kata, seeds, mistakes)
                found = pool.map(lambda trial: _mistake_shown_by(trial, grader), trials)
                first_of_each = {m.file: m for m in reversed(list(filter(None, found)))}
                yield Progress(kata, len(trials), [*mistakes, *reversed(first_of_each.values())])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _worth_running(kata: Kata, seeds: Sequence[int], mistakes: list[Mistake]) -> list[Trial]:
    """Not those that could only fail for a known mistake, or for want of a package."""
    blamed = {mistake.file for mistake in mistakes}
    if blamed & {kata.folder / name for name in ("kata.toml", "spec.py", HIDDEN_CASES)}:
        return []
    if kata.install_advice:
        return []
    trials = trials_of(kata, seeds, seeds[: max(len(seeds) // 2, 1)])
    return [trial for trial in trials if trial.path not in blamed]


def _mistake_shown_by(trial: Trial, grader: Grader) -> Mistake | None:
    verdict = grader.grade(trial.submission, trial.seed)
    if verdict.doubt and verdict.doubt.kind == "jaxcrimes":
        raise GraderError(verdict.doubt.reason)
    if verdict.doubt and verdict.doubt.kind == "pack":
        return Mistake(trial.kata.folder / "spec.py", f"Seed {trial.seed}: {verdict.doubt.reason}")
    fault = trial.fault(verdict)
    return Mistake(trial.path, fault) if fault else None
