"""Uses the time in which a learner reads a verdict, so that the next one comes sooner."""

from __future__ import annotations

import contextlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import AnswerFile, Done, Evidence, ExamineRequest, ask
from jaxcrimes.processes import Child, ChildDied, GraderError, JobFailed, Launcher

_SECONDS = 60
# Editors that format on saving write twice in a row.
_QUIET_SECONDS = 0.3
# Whatever goes wrong here goes wrong again in a real check, which reports it.
_FAILURES = (ChildDied, Doubted, GraderError, JobFailed, OSError, ValueError)


class BetweenChecks:
    """Keeps a worker warm, and has the model answer's single operations compiled.

    Most right answers share those operations. Nothing is kept that could stand in for a check.
    """

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._threads = ThreadPoolExecutor(2)
        self._spare: tuple[int, Future[Child]] | None = None
        self._interrupted = threading.Event()
        self._compiling: Child | None = None
        self._compiled: set[str] = set()

    def begin(self, answer: AnswerFile, model: ExamineRequest | None) -> None:
        """The worker is set up for a file like `answer`, and never loads that one."""
        self._interrupted = threading.Event()
        self._spare = answer.devices, self._threads.submit(self._warm_worker, answer)
        if model and model.answer.source not in self._compiled:
            self._threads.submit(self._compile, model, self._interrupted)

    def end(self, devices: int) -> Child | None:
        """The warm worker, if there is one for that many devices."""
        self._interrupted.set()
        if compiling := self._compiling:
            threading.Thread(target=compiling.stop).start()
        spare, self._spare = self._spare, None
        with contextlib.suppress(*_FAILURES):
            if spare and (worker := spare[1].result()).is_running and spare[0] == devices:
                return worker
            if spare:
                worker.stop()
        return None

    def close(self) -> None:
        """The launcher ends the processes."""
        self._interrupted.set()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _warm_worker(self, answer: AnswerFile) -> Child:
        with contextlib.ExitStack() as on_failure:
            worker = on_failure.enter_context(self._launcher.start())
            ask(worker, "worker:warm_up", answer, Done, _SECONDS)
            on_failure.pop_all()
        return worker

    def _compile(self, model: ExamineRequest, interrupted: threading.Event) -> None:
        if interrupted.wait(_QUIET_SECONDS):
            return
        with contextlib.suppress(*_FAILURES), self._launcher.start() as self._compiling:
            if not interrupted.is_set():
                ask(self._compiling, "worker:examine", model, Evidence, _SECONDS)
                self._compiled.add(model.answer.source)
