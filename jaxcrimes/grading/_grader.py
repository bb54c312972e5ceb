"""Provides the processes for any number of trials."""

from __future__ import annotations

import contextlib
import os
import queue
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from jaxcrimes.grading._checks import verdict_for
from jaxcrimes.grading._evidence import Problem
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading._trial import Trial
from jaxcrimes.grading.processes import Child, GraderError, Launcher
from jaxcrimes.records import Verdict

DEFAULT_TIMEOUT = 30.0
# Each lane holds two JAX processes, so a laptop's memory runs out before its cores do.
_MOST_LANES = 4


class Grader:
    """Use it in a `with` block. One grader serves any number of submissions and threads.

    Workers come from `launcher`, and judges from `judge_launcher` if they are to be kept apart.
    The grader closes both. With `one_author`, workers share what they compile, which halves their
    time; one of them could then tamper with another, so it is not for a class.
    """

    def __init__(
        self,
        timeout: float = DEFAULT_TIMEOUT,
        launcher: Launcher | None = None,
        judge_launcher: Launcher | None = None,
        one_author: bool = False,
    ) -> None:
        self._timeout = timeout
        self._launcher, self._judge_launcher = launcher, judge_launcher
        self._lock = threading.Lock()
        self._is_closed = False
        self._idle_judges: queue.SimpleQueue[Child] = queue.SimpleQueue()
        self._busy: set[Child] = set()
        self._compiled = _scratch_folder() if one_author else None

    @property
    def launcher(self) -> Launcher:
        """Started on first use, since absent and unchanged files need no JAX."""
        with self._lock:
            if self._is_closed:
                raise GraderError("The grader has been stopped.")
            self._launcher = self._launcher or Launcher()
            return self._launcher

    def __enter__(self) -> Grader:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._is_closed = True
        for launcher in filter(None, (self._launcher, self._judge_launcher)):
            launcher.close()
        if self._compiled:
            self._compiled.cleanup()

    def abandon(self) -> None:
        """Cut short the checks that are running. What they then return or raise means nothing."""
        for child in list(self._busy):
            child.stop()

    def grade_all(self, submissions: Iterable[Submission], seed: int) -> Iterator[Verdict]:
        """Verdicts in order, worked out side by side."""
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_LANES))
        try:
            yield from pool.map(lambda submission: self.grade(submission, seed), submissions)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def grade(self, submission: Submission, seed: int) -> Verdict:
        kata, file = submission.kata, submission.file
        if submission.unreadable:
            return verdict_for(kata, file, "error", Problem("load", submission.unreadable))
        if submission.source is None:
            return verdict_for(kata, file, "missing", Problem("load", f"{file} does not exist."))
        with self._judge() as judge, self._worker() as worker:
            compiled = self._compiled.name if self._compiled else None
            trial = Trial(
                submission,
                seed,
                self._timeout,
                compiled,
                worker,
                self._worker,
                self._engaged,
                judge,
            )
            return trial.run()

    @contextlib.contextmanager
    def _engaged(self, child: Child) -> Iterator[Child]:
        self._busy.add(child)
        try:
            yield child
        finally:
            self._busy.discard(child)

    @contextlib.contextmanager
    def _worker(self) -> Iterator[Child]:
        with self.launcher.start() as worker, self._engaged(worker):
            yield worker

    @contextlib.contextmanager
    def _judge(self) -> Iterator[Child]:
        """A judge is kept warm for the next submission, unless this one's program killed it."""
        try:
            judge = self._idle_judges.get_nowait()
        except queue.Empty:
            judge = (self._judge_launcher or self.launcher).start()
        try:
            yield judge
        finally:
            if not judge.stopped:
                self._idle_judges.put(judge)


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="jaxcrimes-", ignore_cleanup_errors=True)
