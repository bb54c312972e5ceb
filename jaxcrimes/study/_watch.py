"""Keeps one kata's verdict up to date with its file."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor, wait

from jaxcrimes.course import Kata
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.records import Verdict
from jaxcrimes.study._saves import Saves
from jaxcrimes.study._study import Study, fresh_seed

_POLL_SECONDS = 0.0125


class Watch:
    """With `follow`, saving another kata's file makes that kata the current one."""

    def __init__(self, study: Study, grader: Grader, kata: Kata, follow: bool) -> None:
        self._study, self._grader, self._follow = study, grader, follow
        # Where katas share a file, it stands for the first.
        self._katas = {study.workspace.file_for(k): k for k in reversed(study.course.katas)}
        self._saves = Saves(self._katas)
        self._thread = ThreadPoolExecutor(1)
        self._check: tuple[Submission, Future[Verdict]] | None = None
        self.kata = kata
        self.verdict: Verdict | None = None
        self.open(kata)

    @property
    def is_checking(self) -> bool:
        return self._check is not None

    def open(self, kata: Kata) -> None:
        self._study.open(kata)
        self._start_check(kata)

    def open_next(self) -> bool:
        """Move on to the next unsolved kata, going round at the end. False if there is none."""
        katas = self._study.course.katas
        here = katas.index(self.kata)
        for kata in (*katas[here + 1 :], *katas[:here]):
            if self._study.is_to_do(kata):
                self.open(kata)
                return True
        return False

    def wait_briefly(self) -> Verdict | None:
        """Look for a save, and return the verdict of a check that has just ended."""
        own = self._study.workspace.file_for(self.kata)
        if (saved := self._saves.poll(own)) == own:
            self._start_check(self.kata)
        elif saved and self._follow:
            self._start_check(self._katas[saved])
        submission, pending = self._check or (None, Future())
        if not wait([pending], _POLL_SECONDS).done or submission is None:
            return None
        self._check, self.verdict = None, pending.result()
        self._study.record(submission, self.verdict)
        return self.verdict

    def _start_check(self, kata: Kata) -> None:
        # The last save may have mended an endless loop, so its check is not waited for.
        while self._check and not wait([self._check[1]], 0.005).done:
            self._grader.abandon()
        self.kata, self.verdict = kata, None
        self._saves.acknowledge(file := self._study.workspace.file_for(kata))
        submission = Submission.read(kata, file)
        self._check = submission, self._thread.submit(self._grader.grade, submission, fresh_seed())
