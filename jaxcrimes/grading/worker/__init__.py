"""The throw-away process that runs a learner's Python. It gathers evidence and decides nothing."""

from jaxcrimes.grading.worker._jobs import examine, rehearse, replay, warm_up
from jaxcrimes.grading.worker._trace_job import trace
from jaxcrimes.grading.worker._worker import Flat, Inputs, Worker, muted

__all__ = ["Flat", "Inputs", "Worker", "examine", "muted", "rehearse", "replay", "trace", "warm_up"]
