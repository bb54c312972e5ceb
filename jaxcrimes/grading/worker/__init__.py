"""What a worker works with. It runs a learner's Python, gathers evidence and decides nothing."""

from jaxcrimes.grading.worker._causes import cause_of
from jaxcrimes.grading.worker._debugging_aids import DebuggingAids
from jaxcrimes.grading.worker._loading import Answer, NothingToExamine, set_up_jax
from jaxcrimes.grading.worker._running_line import keep_reporting
from jaxcrimes.grading.worker._slips import slip_in
from jaxcrimes.grading.worker._worker import Flat, Inputs, Worker, muted

__all__ = [
    "Answer",
    "DebuggingAids",
    "Flat",
    "Inputs",
    "NothingToExamine",
    "Worker",
    "cause_of",
    "keep_reporting",
    "muted",
    "set_up_jax",
    "slip_in",
]
