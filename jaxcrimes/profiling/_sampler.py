"""A thread that looks, many times a second, at what the program and the device are doing."""

from __future__ import annotations

import contextlib
import gc
import sys
import threading
import time
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import TYPE_CHECKING

import psutil

from jaxcrimes.profiling._measurement import Measurement, Stack
from jaxcrimes.source import Span, is_user_file, span_at

if TYPE_CHECKING:
    from jaxcrimes.profiling._listener import JaxListener

_INTERVAL = 0.004
_SAMPLES_FOR_EACH_LOOK_AT_MEMORY = 5
# With Python's 5 ms this thread would get its turn only where the program lets go of the
# interpreter, which is in calls of JAX, and all the Python between them would be missed.
_SWITCH_INTERVAL = 2e-5
# A call that is unfinished for longer has a queue behind it, so the device sets the pace.
_SECONDS_BEHIND = 0.001
# What Python does later than this after a wait is no longer the same step.
_LONGEST_STEP = 0.5
_PREPARING = ("importing", "tracing", "compiling")


class Places:
    """Turns frames into spans, quickly. The code that makes it is left out of every stack."""

    def __init__(self) -> None:
        # Hashing code is slow. It is kept so that its id is not handed out again.
        self._spans: dict[tuple[int, int], tuple[Span, CodeType]] = {}
        self._outside = 0
        self._outside = len(self.stack(sys._getframe()))

    def stack(self, frame: FrameType | None) -> Stack:
        spans = []
        while frame is not None:
            code = frame.f_code
            if is_user_file(code.co_filename):
                spans.append(self._span(code, frame.f_lasti))
            frame = frame.f_back
        return tuple(spans[: max(len(spans) - self._outside, 0)])

    def _span(self, code: CodeType, offset: int) -> Span:
        if (id(code), offset) not in self._spans:
            line = next((line for start, end, line in code.co_lines() if start <= offset < end), 0)
            self._spans[id(code), offset] = span_at(code, offset, line or code.co_firstlineno), code
        return self._spans[id(code), offset][0]


class Sampler:
    """Watches the thread that makes it. Each look stands for all the time since the last."""

    def __init__(self, measurement: Measurement) -> None:
        self.listener: JaxListener | None = None
        self.places = Places()
        self._measurement = measurement
        self._watched = threading.get_ident()
        self._process = psutil.Process()
        self._is_done = False
        self._thread = threading.Thread(target=self._run, name="jaxcrimes profile", daemon=True)

    def start(self) -> None:
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._measurement.peak_bytes = self._process.memory_info().rss
        self.started = self._last = time.perf_counter()
        self._thread.start()

    def stop(self) -> None:
        if self._is_done:
            return
        self._is_done, stopped = True, time.perf_counter()
        self._thread.join()
        sys.setswitchinterval(self._switch_interval)
        self._measurement.samples["python", ()] += max(stopped - self._last, 0)
        self._measurement.seconds = max(stopped, self._last) - self.started

    def _run(self) -> None:
        looks = 0
        try:
            while True:
                time.sleep(max(self._last + _INTERVAL - time.perf_counter(), 0))
                if self._is_done:
                    return
                looks += 1
                with _no_collection():
                    stack = self._look()
                if looks % _SAMPLES_FOR_EACH_LOOK_AT_MEMORY == 0:
                    self._look_at_memory(stack)
        except Exception as fault:
            self._measurement.faults["the sampler"] = fault

    def _look(self) -> Stack:
        """Charge the time since the last look, and return the stack to charge for new memory."""
        frame, now = sys._current_frames().get(self._watched), time.perf_counter()
        listener = self.listener
        # The looks keep to a fixed beat. Else code that delays one would get more than its share.
        seconds = (now - self._last) // _INTERVAL * _INTERVAL
        self._last += seconds
        # All that changes quickly is read first, since the program may get its turn at any time.
        part, call = listener.activity(frame) if listener else ("python", None)
        stack = self.places.stack(frame)
        if _is_importing(frame):
            part = "importing"
        if listener and part not in _PREPARING:
            busy, since = listener.running_call()
            is_handing_over = call is not None or part == "dispatching"
            wait = listener.last_wait
            if busy and (now - since > _SECONDS_BEHIND or not is_handing_over):
                busy.device_seconds += seconds
                if wait and part == "waiting":
                    wait.blocked_seconds += seconds
                return busy.stack
            if wait and part == "waiting":
                wait.fetch_seconds += seconds
            elif wait and now - listener.last_wait_time < _LONGEST_STEP:
                wait.idle_seconds += seconds
            if call:
                call.host_seconds += seconds
                return stack
        if listener and part == "tracing" and not listener.is_building:
            self._measurement.eager_tracing[stack] += seconds
        self._measurement.samples[part, stack] += seconds
        # The libraries and the compiler take their memory on whichever line needs them first.
        return () if part in _PREPARING else stack

    def _look_at_memory(self, stack: Stack) -> None:
        growth = self._process.memory_info().rss - self._measurement.peak_bytes
        if growth > 0:
            self._measurement.peak_bytes += growth
            self._measurement.growth[stack] += growth


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Python 3.11 may collect garbage halfway through reading a frame.

    The frame's own thread then runs on and frees it, and the process crashes.
    """
    thresholds = gc.get_threshold()
    if sys.version_info < (3, 12):
        gc.set_threshold(0)
    try:
        yield
    finally:
        if gc.get_threshold()[0] == 0:  # Else the program has just set its own.
            gc.set_threshold(thresholds[0])


def _is_importing(frame: FrameType | None) -> bool:
    """What the user's own module does as it is imported is not counted as importing."""
    while frame is not None and not is_user_file(file := frame.f_code.co_filename):
        if file.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
