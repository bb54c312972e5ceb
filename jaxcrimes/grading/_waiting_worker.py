"""Uses the time in which a learner reads a verdict, so that the next one comes sooner."""

from __future__ import annotations

import threading

from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import AnswerFile, Done, ExamineRequest, ask
from jaxcrimes.processes import Child, ChildDied, GraderError, JobFailed

_SECONDS = 60
# Editors that format on saving write twice in a row.
_QUIET_SECONDS = 0.2


class WaitingWorker:
    """A worker that warms up, and after a quiet moment runs the model answer.

    A learner's answer differs from that one in a few lines, so JAX then has most of its single
    operations traced and compiled. No program or result is kept that could stand in for a check.
    """

    def __init__(self, worker: Child, like: AnswerFile) -> None:
        self._worker, self._devices = worker, like.devices
        self._is_needed = threading.Event()
        self._is_rehearsing = False
        self._lock = threading.Lock()
        self._warming = threading.Thread(target=self._ask, args=("warm_up", like), daemon=True)
        self._warming.start()

    def rehearse(self, model: ExamineRequest) -> None:
        """Call it when the machine has nothing else to do."""

        def unless_needed() -> None:
            self._warming.join()
            self._is_needed.wait(_QUIET_SECONDS)
            with self._lock:
                self._is_rehearsing = not self._is_needed.is_set()
            if self._is_rehearsing:
                self._ask("rehearse", model)
                self._is_rehearsing = False

        threading.Thread(target=unless_needed, name="rehearsal", daemon=True).start()

    def take(self, devices: int) -> Child | None:
        """None if a new worker would be ready sooner, or this one does not fit."""
        with self._lock:
            self._is_needed.set()
            is_worth_waiting_for = devices == self._devices and not self._is_rehearsing
        if is_worth_waiting_for:
            self._warming.join()
            if self._worker.is_running:
                return self._worker
        threading.Thread(target=self._worker.stop).start()
        return None

    def _ask(self, job: str, request: object) -> None:
        try:
            ask(self._worker, f"working:{job}", request, Done, _SECONDS)
        except (ChildDied, Doubted, GraderError, JobFailed, OSError, ValueError):
            # Whatever went wrong goes wrong again in a real check, which reports it.
            self._worker.stop()
