"""Opens, grades and records the katas of one learner."""

from __future__ import annotations

import random
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jaxcrimes.course import Course, Kata, Progress, Workspace
from jaxcrimes.errors import UsageError
from jaxcrimes.records import Verdict
from jaxcrimes.study._remembered import RememberedVerdicts, installation

if TYPE_CHECKING:
    from jaxcrimes.grading import Submission


def fresh_seed() -> int:
    return random.SystemRandom().randrange(1_000_000)


class Study:
    """One course in the workspace that `folder` belongs to."""

    def __init__(self, course: Course, folder: Path, warn: Callable[[str], None]) -> None:
        self.course = course
        self.workspace = Workspace.find(folder)
        self.progress = Progress(self.workspace, course, warn)
        self._remembered = RememberedVerdicts(self.workspace)

    def first_unsolved(self, near: Kata | None = None) -> Kata | None:
        """In the track of `near`, if any is left there."""
        track = self.course.track_of(near) if near else None
        katas = (*(track.katas if track else ()), *self.course.katas)
        return next(filter(self.is_to_do, katas), None)

    def has_passed(self, kata: Kata) -> bool:
        return self.progress.status(kata) == "passed"

    def is_to_do(self, kata: Kata) -> bool:
        """One that waits for a package is passed over."""
        return not self.has_passed(kata) and not kata.install_advice

    def open(self, kata: Kata) -> bool:
        """Make sure that the learner has the kata's file. True if it was created now."""
        if created := self.workspace.start(kata):
            self.progress.record_start(kata)
        return created

    def reset(self, kata: Kata) -> Path | None:
        backup = self.workspace.reset(kata)
        self.progress.record_reset(kata)
        return backup

    def resolve(self, targets: Sequence[str]) -> list[tuple[Kata, Path]]:
        """The kata and the file that each id or path stands for; with none, the whole course."""
        if not targets:
            return [(kata, self.workspace.file_for(kata)) for kata in self.course.katas]
        return list(dict.fromkeys(pair for target in targets for pair in self._resolve(target)))

    def _resolve(self, target: str) -> list[tuple[Kata, Path]]:
        try:
            kata = self.course.kata(target)
        except UsageError:
            path = Path(target)
            if not (
                path.is_file() or {".py", ".ipynb"} & set(path.suffixes) or len(path.parts) > 1
            ):
                raise
            in_workspace = self.workspace.root / path
            if not path.exists() and in_workspace.exists():
                path = in_workspace
            return [(kata, path.absolute()) for kata in self.course.katas_for_file(path)]
        return [(kata, self.workspace.file_for(kata))]

    def read(self, kata: Kata, path: Path | None = None) -> Submission:
        from jaxcrimes.grading import Submission

        return Submission.read(kata, path or self.workspace.file_for(kata))

    def check(
        self, answers: Sequence[tuple[Kata, Path]], seed: int, timeout: float, reuse: bool
    ) -> Generator[Verdict]:
        """Grade the files in order. With `reuse`, one that is unchanged keeps its last verdict."""
        from jaxcrimes.grading import Grader
        from jaxcrimes.study._compiled import compiled_folder

        # It is slow, and just now costs nothing, since the grader is loading JAX.
        installation()
        submissions = [self.read(kata, path) for kata, path in answers]
        known = [
            self._remembered.recall(s) if reuse and self._is_own(s) else None for s in submissions
        ]
        unknown = [s for s, verdict in zip(submissions, known, strict=True) if verdict is None]
        compiled = compiled_folder() if unknown and all(map(self._is_own, unknown)) else None
        is_one = len(unknown) == 1
        with Grader(timeout, one_author=not is_one, spare_core=is_one, compiled=compiled) as grader:
            fresh = grader.grade_all(unknown, seed)
            for submission, remembered in zip(submissions, known, strict=True):
                verdict = remembered or next(fresh)
                self.record(submission, verdict)
                yield verdict

    def last_seed(self, submission: Submission) -> int | None:
        """That of the kata's latest verdict here, even if the file has changed since."""
        return self._remembered.last_seed(submission) if self._is_own(submission) else None

    def record(self, submission: Submission, verdict: Verdict) -> None:
        """Only the workspace's own files count as progress, and only if they were judged."""
        if verdict.doubt and verdict.doubt.kind != "machine":
            return
        if self._is_own(submission) and submission.source is not None:
            self.progress.record_verdict(submission.kata, verdict.status, submission.source)
            self._remembered.keep(submission, verdict)

    def _is_own(self, submission: Submission) -> bool:
        own_file = self.workspace.file_for(submission.kata).resolve()
        return self.workspace.exists and Path(submission.file).resolve() == own_file
