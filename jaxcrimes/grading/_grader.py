"""Provides the processes for any number of gradings."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import functools
import os
import queue
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading._costs import compared, remembered_cost
from jaxcrimes.grading._doubts import Doubted, our_fault
from jaxcrimes.grading._grading import Grading
from jaxcrimes.grading._messages import AnswerFile, Problem
from jaxcrimes.grading._stand_ins import Sitting
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading._verdicts import ungraded, verdict_for
from jaxcrimes.grading._waiting_worker import WaitingWorker
from jaxcrimes.grading.checks import checks_for, devices_for
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.processes import Child, ChildDied, GraderError, StartFailed
from jaxcrimes.records import Cost, Doubt, Verdict, VerdictStatus

DEFAULT_TIMEOUT = 30.0
# Each grading holds two JAX processes, so a laptop's memory runs out before its cores do.
MOST_AT_ONCE = 4


class Grader:
    """Use it in a `with` block. One grader serves any number of submissions and threads.

    Workers come from `launcher`, and judges from `judge_launcher` if they are to be kept apart.
    The grader closes both. With `one_author`, workers share what they compile, which halves their
    time; one of them could then tamper with another, so it is not for a class. They keep that in
    the folder `compiled`, or else in a temporary one. With `spare_core`, the judge compiles each
    program while the worker makes the next: sooner, but some in vain. With `in_a_row`, a worker is
    made ready for the next check.
    """

    def __init__(
        self,
        timeout: float = DEFAULT_TIMEOUT,
        launcher: Launcher | None = None,
        judge_launcher: Launcher | None = None,
        one_author: bool = False,
        spare_core: bool = False,
        in_a_row: bool = False,
        compiled: Path | None = None,
    ) -> None:
        self._timeout, self._spare_core, self._in_a_row = timeout, spare_core, in_a_row
        self._launcher, self._judge_launcher = launcher, judge_launcher
        self._lock = threading.Lock()
        self._is_closed = False
        # By their number of devices, which is fixed once JAX has started.
        self._idle_judges = collections.defaultdict[int, queue.SimpleQueue[Child]](
            queue.SimpleQueue
        )
        self._busy: set[Child] = set()
        self._scratch = _scratch_folder() if one_author and not compiled else None
        folder = self._scratch.name if self._scratch else compiled
        self._compiled = str(folder) if folder else None
        self._waiting: WaitingWorker | None = None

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
        if self._scratch:
            self._scratch.cleanup()

    def abandon(self) -> None:
        """Cut short the checks that are running. What they then return or raise means nothing."""
        for child in list(self._busy):
            child.stop()

    def retire_judges(self) -> None:
        """A judge keeps some memory for each program that it compiles. Call it between gradings."""
        for judges in self._idle_judges.values():
            while not judges.empty():
                judges.get().stop()

    def grade_all(self, submissions: Iterable[Submission], seed: int) -> Iterator[Verdict]:
        """Verdicts in order, worked out side by side."""
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
        sitting = Sitting()
        try:
            yield from pool.map(lambda each: self.grade(each, seed, sitting), submissions)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def grade(self, submission: Submission, seed: int, sitting: Sitting | None = None) -> Verdict:
        """If the pack, the machine or jaxcrimes itself fails, the verdict has a `doubt`.

        A part of a problem can need the verdicts on earlier parts. To spare grading those again,
        pass the same `sitting` for as long as the student's files stay the same.
        """

        def grade_once(each: Submission, seed: int) -> Verdict:
            verdict = self._grade(each, seed)
            if each.stand_ins and self._judge_launcher:
                # In a class, no later worker may find what this one saved of the model's code.
                self.launcher.renew()
            return verdict

        return (sitting or Sitting()).verdict(submission, seed, grade_once)

    def _grade(self, submission: Submission, seed: int) -> Verdict:
        checks = checks_for(submission.kata)
        if submission.unreadable or submission.source is None:
            problem = Problem("load", submission.unreadable or f"{submission.file} does not exist.")
            status: VerdictStatus = "error" if submission.unreadable else "missing"
            return verdict_for(submission, checks, status, problem)
        try:
            with self.grading(submission, seed) as grading:
                next_worker = functools.cache(lambda: self._start_next_worker(grading.answer()))
                # An answer that has failed leaves a core free.
                verdict = grading.run(on_failure=next_worker)
            if verdict.costs:
                costs = compared(verdict.costs, self.model_cost(submission.kata))
                verdict = dataclasses.replace(verdict, costs=costs)
            if (waiting := next_worker()) and (model := grading.rehearsal()):
                waiting.rehearse(model)
            return verdict
        except Doubted as doubted:
            doubt = doubted.doubt
        except StartFailed as error:
            doubt = our_fault(error.cause)
        except UserError:
            raise
        except OSError as error:
            doubt = Doubt("machine", f"This machine could not run the grader: {error}.")
        except Exception as error:
            doubt = our_fault(error)
        return dataclasses.replace(ungraded(submission, checks, doubt), seed=seed)

    def model_cost(self, kata: Kata) -> Cost | None:
        """What the model answer costs, or else what the pack has recorded of it, if anything."""

        def count() -> Cost | None:
            # It is the pack's code, so it runs where the spec does, and apart from any student's.
            with (
                (self._judge_launcher or self.launcher).start() as worker,
                self._judge(devices_for(checks := checks_for(kata))) as judge,
            ):
                processes = worker, self._worker, judge, self._engaged
                nobody = Submission(kata, "", None)
                grading = Grading(nobody, checks, 0, self._timeout, None, False, *processes)
                with contextlib.suppress(ChildDied):
                    return grading.model_cost(grading.samples())
            return None

        return remembered_cost(kata, count)

    @contextlib.contextmanager
    def grading(self, submission: Submission, seed: int) -> Iterator[Grading]:
        """One that has its processes, and has not begun."""
        checks, cache = checks_for(submission.kata), self._compiled
        devices = devices_for(checks)
        with self._lock:
            waiting, self._waiting = self._waiting, None
        warm = waiting.take(devices) if waiting else None
        with self._judge(devices) as judge, self._worker(warm) as worker:
            processes = worker, self._worker, judge, self._engaged
            settings = seed, self._timeout, cache, self._spare_core
            is_a_class = self._judge_launcher is not None
            yield Grading(submission, checks, *settings, *processes, not is_a_class)

    def _start_next_worker(self, like: AnswerFile) -> WaitingWorker | None:
        waiting = None
        # The verdict must not depend on this.
        with contextlib.suppress(GraderError, OSError):
            if self._in_a_row:
                waiting = self._waiting = WaitingWorker(self.launcher.start(), like)
        return waiting

    @contextlib.contextmanager
    def _engaged(self, child: Child) -> Iterator[Child]:
        self._busy.add(child)
        try:
            yield child
        finally:
            self._busy.discard(child)

    @contextlib.contextmanager
    def _worker(self, warm: Child | None = None) -> Iterator[Child]:
        with warm or self.launcher.start() as worker, self._engaged(worker):
            yield worker

    @contextlib.contextmanager
    def _judge(self, devices: int) -> Iterator[Child]:
        """A judge is kept warm for the next submission, unless this one's program killed it."""
        try:
            judge = self._idle_judges[devices].get_nowait()
        except queue.Empty:
            judge = (self._judge_launcher or self.launcher).start()
        try:
            yield judge
        finally:
            if not judge.stopped:
                self._idle_judges[devices].put(judge)


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="jaxcrimes-", ignore_cleanup_errors=True)
