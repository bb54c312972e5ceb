"""A thread that looks, many times a second, at what the program and the device are doing."""

from __future__ import annotations

import _thread
import gc
import itertools
import os
import sys
import threading
import time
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
# What a thread is running, innermost first.
Instructions = list[tuple[CodeType, int]]


class Places:
    """Turns frames into spans, quickly. The code that makes it is left out of every stack."""

    def __init__(self) -> None:
        # Hashing code is slow. It is kept so that its id is not handed out again.
        self._spans: dict[tuple[int, int], tuple[Span, CodeType]] = {}
        self._outside = 0
        self._outside = len(self.here())

    def stack(self, instructions: Instructions) -> Stack:
        spans = [self._span(*each) for each in instructions if is_user_file(each[0].co_filename)]
        return tuple(spans[: max(len(spans) - self._outside, 0)])

    def here(self) -> Stack:
        return self.stack(_instructions_of(sys._getframe()))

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
        self._has_ended = threading.Event()

    def start(self) -> None:
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._measurement.peak_bytes = self._process.memory_info().rss
        self.started = self._last = time.perf_counter()
        # Unlike a thread of `threading`, the program does not see it, or wait for it.
        _thread.start_new_thread(self._run, ())

    def stop(self) -> None:
        if self._is_done:
            return
        self._is_done, stopped = True, time.perf_counter()
        if os.getpid() == self._process.pid:  # A fork has no such thread.
            self._has_ended.wait()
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
                stack = self._look()
                if looks % _SAMPLES_FOR_EACH_LOOK_AT_MEMORY == 0:
                    self._look_at_memory(stack)
        except Exception as fault:
            self._measurement.faults["the sampler"] = fault
        finally:
            self._has_ended.set()

    def _look(self) -> Stack:
        """Charge the time since the last look, and return the stack to charge for new memory."""
        # What changes quickly is read first, since the program soon gets its turn again.
        listener, now, instructions = self.listener, time.perf_counter(), self._read_thread()
        busy, since = listener.running_call() if listener else (None, now)
        # The looks keep to a fixed beat. Else code that delays one would get more than its share.
        seconds = (now - self._last) // _INTERVAL * _INTERVAL
        self._last += seconds
        part, call = listener.activity(instructions) if listener else ("python", None)
        stack = self.places.stack(instructions)
        if _is_importing(instructions):
            part = "importing"
        if listener and part not in _PREPARING:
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

    def _read_thread(self) -> Instructions:
        thresholds = gc.get_threshold()
        # Python 3.11 may collect garbage halfway through reading a frame. The frame's own thread
        # then runs on and frees it, and the process crashes.
        if sys.version_info < (3, 12):
            gc.set_threshold(0)
        instructions = _instructions_of(sys._current_frames().get(self._watched))
        if gc.get_threshold()[0] == 0:  # Else the program has just set its own.
            gc.set_threshold(thresholds[0])
        return instructions


def _instructions_of(frame: FrameType | None) -> Instructions:
    instructions = []
    while frame is not None:
        instructions.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return instructions


def _is_importing(instructions: Instructions) -> bool:
    """What the user's own module does as it is imported is not counted as importing."""
    files = (code.co_filename for code, _ in instructions)
    inner = itertools.takewhile(lambda file: not is_user_file(file), files)
    return any(file.startswith("<frozen importlib") for file in inner)
