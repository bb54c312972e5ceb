"""The context manager: record while the block runs, and explain an error that leaves it."""

from __future__ import annotations

import dataclasses
import operator
import sys
import threading
from types import TracebackType
from typing import Self, TextIO

import numpy as np
from jax.typing import ArrayLike

from jaxcrimes._jax_compat.hooks import OUR_FAULT
from jaxcrimes._jax_compat.tracebacks import remove_traces_of_hooks
from jaxcrimes.shape_tracker.explaining import explain, trace_back
from jaxcrimes.shape_tracker.recording import Recorder, Step, Value, is_array
from jaxcrimes.shape_tracker.report import FailedOperation, History, html_table, write_report
from jaxcrimes.source import Origin


@dataclasses.dataclass
class _Run:
    """One thread's stay in a tracker, which may enter it again before leaving."""

    recorder: Recorder
    history_len: int
    steps_before: int
    depth: int = 1
    final_steps: list[tuple[Step, list[Value]]] | None = None

    def steps(self) -> list[tuple[Step, list[Value]]]:
        """The history, each step with its inputs."""
        if self.final_steps is not None:
            return self.final_steps
        return [(s, s.inputs) for s in self.recorder.history(self.steps_before, self.history_len)]


def admit(fault: Exception) -> None:
    print(f"The shape tracker could not write its report: {fault!r}. {OUR_FAULT}", file=sys.stderr)


class JaxShapeTracker:
    """Record JAX operations in a ``with`` block, and explain a shape error that leaves it.

    The exception is raised as it would be without the tracker. Only the thread that entered
    the block is recorded. Entering the tracker again later starts a new history.

    Args:
        history_len: How many recent operations to keep. 0 keeps all, so memory grows.
        file: Where to write the report. The default is ``sys.stderr``.
        quiet: Write no report, and leave the explanation in ``failure``.

    Attributes:
        failure: The :class:`FailedOperation` if a shape error ended the block, otherwise None.
        fault: What went wrong in the tracker itself, or None. It is also in the report.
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
        self.fault: str | None = None
        self._file = file
        self._quiet = quiet
        self._running: dict[int, _Run] = {}
        self._latest: _Run | None = None

    def __enter__(self) -> Self:
        thread = threading.get_ident()
        if thread in self._running:
            self._running[thread].depth += 1
            return self
        recorder = Recorder.open(self.history_len)
        self._latest = self._running[thread] = _Run(recorder, self.history_len, recorder.count)
        if sys._getframe(1).f_code.co_filename == "<string>":  # python -c, or exec
            recorder.roles["<string>"] = None
        self.failure = self.fault = None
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
            self.fault = repr(fault)
            admit(fault)
        finally:
            del self._running[thread]
            self.fault = self.fault or run.recorder.fault
            run.final_steps = run.steps()
            run.recorder.close(run.history_len)
            if exc_val is not None and not run.recorder.lengths:
                remove_traces_of_hooks(exc_val)

    @property
    def history(self) -> History:
        """A tuple with an ``Operation`` for each recent call that succeeded, oldest first."""
        run = self._current_run()
        return History(step.as_operation(inputs) for step, inputs in (run.steps() if run else ()))

    def origins(self, array: ArrayLike, axis: int | None = None) -> tuple[Origin, ...]:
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
        rank = len(shape := np.shape(array))
        if axis is not None and not -rank <= axis < rank:
            raise ValueError(f"An array of shape {shape} has no axis {axis}.")
        if (run := self._current_run()) is None:
            return ()
        value = run.recorder.values.find(array)
        run.recorder.drop_earlier_attempt()
        return trace_back(value, None if axis is None else axis % rank, "the value").origins()

    def _repr_html_(self) -> str:
        return html_table([*self.history, *filter(None, [self.failure])])

    def _current_run(self) -> _Run | None:
        run = self._running.get(threading.get_ident())
        if run is not None:
            run.recorder.settle(sys._getframe())
        return run or self._latest

    def _explain(self, error: BaseException, run: _Run) -> None:
        recorder = run.recorder
        faults: list[str] = []
        failure = explain(error, recorder, faults)
        self.fault = next(iter(faults), None)
        if failure is None:
            return
        self.failure, self._latest = failure, run
        stream = self._file or sys.stderr
        # Nested trackers would write one error to one stream once each.
        report = (id(error), id(stream), failure.span, recorder.count)
        if self._quiet or recorder.last_report == report:
            return
        recorder.last_report = report
        write_report(stream, self.history, failure)
