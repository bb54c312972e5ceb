from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jaxcrimes.course import Course, Kata, Progress, Workspace
from jaxcrimes.errors import UsageError
from jaxcrimes.records import Verdict

if TYPE_CHECKING:
    from jaxcrimes.grading import Grader


def fresh_seed() -> int:
    return random.SystemRandom().randrange(1_000_000)


class Study:
    """One course in the workspace that `folder` belongs to."""

    def __init__(self, course: Course, folder: Path, warn: Callable[[str], None]) -> None:
        self.course = course
        self.workspace = Workspace.find(folder)
        self.progress = Progress(self.workspace, course, warn)

    def first_unsolved(self) -> Kata | None:
        return next((k for k in self.course.katas if self.progress.status(k) != "passed"), None)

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
        return list(dict.fromkeys(map(self._resolve, targets)))

    def _resolve(self, target: str) -> tuple[Kata, Path]:
        try:
            kata = self.course.kata(target)
        except UsageError:
            path = Path(target)
            if not (path.is_file() or ".py" in path.suffixes or len(path.parts) > 1):
                raise
            in_workspace = self.workspace.root / path
            if not path.exists() and in_workspace.exists():
                path = in_workspace
            return self.course.kata_for_file(path), path.absolute()
        return kata, self.workspace.file_for(kata)

    def check(
        self, grader: Grader, answers: Sequence[tuple[Kata, Path]], seed: int
    ) -> Iterator[Verdict]:
        """Grade the files in order. Only the workspace's own files count as progress."""
        from jaxcrimes.grading import Submission

        submissions = [Submission.read(kata, path) for kata, path in answers]
        for submission, verdict in zip(
            submissions, grader.grade_all(submissions, seed), strict=True
        ):
            own_file = self.workspace.file_for(submission.kata).resolve()
            is_own = self.workspace.exists and Path(submission.file).resolve() == own_file
            if is_own and submission.source is not None:
                self.progress.record_verdict(submission.kata, verdict.status, submission.source)
            yield verdict
