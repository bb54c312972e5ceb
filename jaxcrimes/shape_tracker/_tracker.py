"""The context manager: record while the block runs, and explain an error that leaves it."""

from __future__ import annotations

import contextlib
import operator
import sys
import threading
from collections import deque
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self, TextIO

from jaxcrimes._jax_compat.tracebacks import remove_traces_of_hooks
from jaxcrimes.shape_tracker import _notebook
from jaxcrimes.shape_tracker._explain import explain
from jaxcrimes.shape_tracker._provenance import trace_back
from jaxcrimes.shape_tracker._recorder import Recorder
from jaxcrimes.shape_tracker._records import FailedOperation, History, Origin
from jaxcrimes.shape_tracker._report import write_report
from jaxcrimes.shape_tracker._steps import Step
from jaxcrimes.shape_tracker._values import is_array


@dataclass
class _Run:
    """One thread's stay in a tracker, which may enter it again before leaving."""

    recorder: Recorder
    steps: deque[Step]
    depth: int = 1


class JaxShapeTracker:
    """Record JAX operations in a ``with`` block, and explain a shape error that leaves it.

    The exception is raised as it would be without the tracker. Only the thread that entered
    the block is recorded. Entering the tracker again later starts a new history.

    Args:
        history_len: How many recent operations to keep. 0 keeps all, so memory grows.
        file: Where to write the report. The default is ``sys.stderr``.
        quiet: Write nothing, and leave the explanation in ``failure``.

    Attributes:
        failure: The :class:`FailedOperation` if a shape error ended the block, otherwise None.
    """

    def __init__(
        self, history_len: int = 20, file: TextIO | None = None, quiet: bool = False
    ) -> None:
        advice = "Give the number of operations to keep, or 0 to keep all."
        if not hasattr(history_len, "__index__"):
            raise TypeError(f"history_len must be an integer, not {history_len!r}. {advice}")
        if history_len < 0:
            raise ValueError(f"history_len cannot be negative, and is {history_len}. {advice}")
        if file is not None and not hasattr(file, "write"):
            raise TypeError(f'file must be a text stream, not {file!r}. Use open(path, "w").')
        self.history_len = operator.index(history_len)
        self.failure: FailedOperation | None = None
        self._file = file
        self._quiet = quiet
        self._running: dict[int, _Run] = {}
        self._latest: _Run | None = None

    def __enter__(self) -> Self:
        thread = threading.get_ident()
        if thread in self._running:
            self._running[thread].depth += 1
            return self
        steps: deque[Step] = deque(maxlen=self.history_len or None)
        run = self._latest = self._running[thread] = _Run(Recorder.open(steps), steps)
        if sys._getframe(1).f_code.co_filename == "<string>":  # python -c, or exec
            run.recorder.roles["<string>"] = None
        self.failure = None
        return self

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        thread = threading.get_ident()
        if thread not in self._running:  # a generator may be finished by another thread
            thread = next(iter(self._running))
        run = self._running[thread]
        run.depth -= 1
        if run.depth:
            return
        try:
            run.recorder.settle()
            if exc_val is not None:
                self._explain(exc_val, run)
        except Exception as fault:
            self._apologise(fault)
        finally:
            del self._running[thread]
            run.recorder.values.take_new_loop()
            run.recorder.close(run.steps)
            if exc_val is not None and not run.recorder.histories:
                remove_traces_of_hooks(exc_val)

    @property
    def history(self) -> History:
        """A tuple with an ``Operation`` for each recent call that succeeded, oldest first."""
        run = self._current_run()
        return History(step.as_operation() for step in list(run.steps if run else ()))

    def origins(self, array: Any, axis: int | None = None) -> tuple[Origin, ...]:
        """The lines that made an array or tracer in the block, the most suspect first.

        Args:
            array: A value made in the block. Any other has no origins.
            axis: Put first the line that gave this axis its size. By default that place goes
                to the line that last changed the shape.
        """
        if not is_array(array):
            if isinstance(array, int | float | complex) or hasattr(array, "shape"):
                return ()
            raise TypeError(
                f"origins needs an array or a tracer, not {type(array).__name__}. "
                "For a pytree, pass one of its leaves."
            )
        rank = len(array.shape)
        if axis is not None and not -rank <= axis < rank:
            raise ValueError(f"An array of shape {array.shape} has no axis {axis}.")
        if (run := self._current_run()) is None:
            return ()
        value = run.recorder.values.find(array)
        run.recorder.drop_earlier_attempt()
        return trace_back(value, None if axis is None else axis % rank, "the value").origins()

    def _repr_html_(self) -> str:
        return _notebook.table(self.history, self.failure)

    def _current_run(self) -> _Run | None:
        run = self._running.get(threading.get_ident())
        if run is not None:
            run.recorder.settle(sys._getframe())
        return run or self._latest

    def _explain(self, error: BaseException, run: _Run) -> None:
        recorder = run.recorder
        failure = explain(error, None if recorder.missing_hooks else recorder)
        if failure is None:
            return
        self.failure, self._latest = failure, run
        stream = self._file or sys.stderr
        # Nested trackers would write one error to one stream once each.
        report = (id(error), id(stream), failure.span, recorder.recent[-1:])
        if self._quiet or recorder.last_report == report:
            return
        recorder.last_report = report
        write_report(stream, self.history, failure, self._notes())

    def _notes(self) -> list[str]:
        run = self._current_run()
        return run.recorder.caveats() if run else []

    def _apologise(self, fault: Exception) -> None:
        if not self._quiet:
            with contextlib.suppress(Exception):
                print(f"The shape tracker could not write its report: {fault!r}", file=sys.stderr)
