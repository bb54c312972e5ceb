"""The parent's end of a child: requests, replies, output and limits.

Both directions carry one JSON object a line. Whatever a child sends may be forged.
"""

from __future__ import annotations

import contextlib
import json
import queue
import shutil
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import psutil

from jaxcrimes.errors import UserError

MEMORY_LIMIT_BYTES = 2 * 2**30
OUTPUT_LIMIT_BYTES = 10 * 2**20
_MESSAGE_LIMIT_BYTES = 64 * 2**20
_OUTPUT_KEPT_BYTES = 4000
START_UP_SECONDS = 300
_POLL_SECONDS = 0.025
# Listing descendants reads the whole process table, so it is done less often than polling.
_CENSUS_SECONDS = 0.25

Cause = Literal["timeout", "memory", "output", "exit"]
Hear = Callable[[dict[str, Any]], None]


class GraderError(UserError):
    """The grader itself failed, so nothing is known about the answer."""


class StartFailed(GraderError):
    """A child could not load its modules."""


class JobFailed(Exception):
    """A job raised, or its reply made no sense."""


class ChildDied(Exception):
    """A child ended, or was stopped at a limit. `progress` is the last that it reported."""

    def __init__(self, cause: Cause, status: int | None, progress: dict[str, Any]) -> None:
        super().__init__(cause)
        self.cause, self.status, self.progress = cause, status, progress

    @property
    def signal_name(self) -> str | None:
        with contextlib.suppress(ValueError):
            return signal.Signals(-(self.status or 0)).name
        return None


@dataclass(frozen=True)
class Handle:
    """What forking and spawning both provide. `end` kills the tree and returns the exit status.

    `keeper` gives the id of the process that adopts the child's orphans, once the child is ready.
    """

    requests: IO[bytes]
    replies: IO[bytes]
    output: IO[bytes]
    end: Callable[[], int | None]
    has_exited: Callable[[], bool]
    start_up_log: Callable[[], str]
    keeper: Callable[[], int] | None = None
    start_up_seconds: float = START_UP_SECONDS


class Child:
    def __init__(self, handle: Handle, scratch: Path, spare_memory: int | None = None) -> None:
        self._handle, self._scratch, self._spare_memory = handle, scratch, spare_memory
        self._messages: queue.Queue[dict[str, Any] | None] = queue.Queue(maxsize=64)
        # The keeper, or else the child itself; then every descendant that has been seen.
        self._family: list[psutil.Process] = []
        self._census_due = self._measurement_due = 0.0
        self._head, self._tail, self._output_size = b"", b"", 0
        self._stopping = threading.Lock()
        self._status: int | None = None
        self.stopped = False
        self._output_reader = threading.Thread(target=self._read_output, daemon=True)
        self._output_reader.start()
        threading.Thread(target=self._read_replies, daemon=True).start()

    def wait_until_ready(self) -> None:
        if self._family:
            return
        try:
            ready = self._receive(time.monotonic() + self._handle.start_up_seconds)
            keeper = self._handle.keeper
            self._family = [psutil.Process(keeper() if keeper else ready["pid"])]
            self._census_due = 0.0
        except (ChildDied, OSError, psutil.Error):
            self.stop()
            log = (self._handle.start_up_log() + self.output).strip().splitlines()
            raise StartFailed(
                f"The grader could not start JAX: {log[-1] if log else 'its process ended'}.",
                'Check that `python -c "import jax"` works, or install jaxcrimes again.',
            ) from None

    def run(self, job: str, seconds: float, hear: Hear | None = None, /, **arguments: Any) -> Any:
        """Call `module:function` in the child, and return what it returns.

        `hear` is given each of its reports on the way.
        """
        self.wait_until_ready()
        deadline = time.monotonic() + seconds
        request = {"job": job, "arguments": arguments, "folder": str(self._scratch)}
        # A broken pipe means that the child is dead, which the wait below reports.
        with contextlib.suppress(OSError, ValueError):
            self._handle.requests.write(json.dumps(request).encode() + b"\n")
            self._handle.requests.flush()
        reply = self._receive(deadline, hear)
        if "result" not in reply:
            raise JobFailed(str(reply.get("error", "its reply was garbled")))
        return reply["result"]

    @property
    def is_running(self) -> bool:
        return not (self.stopped or self._handle.has_exited())

    @property
    def output(self) -> str:
        """The start and the end of what it printed. Complete once it has been stopped."""
        cut = self._output_size > len(self._head) + len(self._tail)
        kept = self._head + (b"\n...\n" if cut else b"") + self._tail
        return kept.decode(errors="replace").replace("\r\n", "\n")

    def stop(self) -> None:
        with self._stopping:
            if self.stopped:
                return
            self.stopped = True
            self._take_census()
            for process in self._family[1:]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._status = self._handle.end()
            with contextlib.suppress(OSError):
                self._handle.requests.close()
            self._output_reader.join(timeout=1)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _receive(self, deadline: float, hear: Hear | None = None) -> dict[str, Any]:
        progress: dict[str, Any] = {}
        cause: Cause | None = None
        while cause is None:
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                # A process that the child left behind can hold the pipe open.
                gone = self.stopped or (self._handle.has_exited() and self._messages.empty())
                message = None if gone else {"progress": {}}
            if message is not None and not isinstance(message.get("progress"), dict):
                return message
            progress.update(message["progress"] if message else {})
            if hear and message:
                hear(message["progress"])
            cause = "exit" if message is None else self._limit_broken(deadline)
        self.stop()
        raise ChildDied(cause, self._status, progress)

    def _limit_broken(self, deadline: float) -> Cause | None:
        if self._output_size > OUTPUT_LIMIT_BYTES:
            return "output"
        # A judge reports hundreds of times a second, and measuring memory is not free.
        if time.monotonic() < self._measurement_due:
            return None
        self._measurement_due = time.monotonic() + _POLL_SECONDS / 2
        if time.monotonic() > self._census_due:
            self._take_census()
        resident = 0
        for process in self._family[1 if self._handle.keeper else 0 :]:
            with contextlib.suppress(psutil.Error):
                resident += process.memory_info().rss
        if resident > MEMORY_LIMIT_BYTES:
            return "memory"
        if self._spare_memory and resident > self._spare_memory:
            # It is killed, as the system would kill it, but before the system has to choose.
            return "exit"
        return "timeout" if time.monotonic() > deadline else None

    def _take_census(self) -> None:
        """Remember descendants, which cannot be found any more once their parent is dead."""
        self._census_due = time.monotonic() + _CENSUS_SECONDS
        with contextlib.suppress(psutil.Error, IndexError):
            found = self._family[0].children(recursive=True)
            known = set(self._family)
            self._family += [process for process in found if process not in known]

    def _read_replies(self) -> None:
        with self._handle.replies as pipe:
            while not self.stopped and (line := pipe.readline(_MESSAGE_LIMIT_BYTES)):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError):
                    message = {}
                self._deliver(message if isinstance(message, dict) else {})
        self._deliver(None)

    def _deliver(self, message: dict[str, Any] | None) -> None:
        while not self.stopped:
            with contextlib.suppress(queue.Full):
                return self._messages.put(message, timeout=_POLL_SECONDS)

    def _read_output(self) -> None:
        with self._handle.output as pipe:
            while chunk := pipe.read1(65536):  # type: ignore[attr-defined]
                self._output_size += len(chunk)
                room = _OUTPUT_KEPT_BYTES - len(self._head)
                self._head += chunk[:room]
                self._tail = (self._tail + chunk[room:])[-_OUTPUT_KEPT_BYTES:]
