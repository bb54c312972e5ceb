"""The process that holds the oracle and runs exported programs, never the learner's Python."""

from jaxcrimes.grading.judge._hearing import rule
from jaxcrimes.grading.judge._programs import compile_ahead
from jaxcrimes.grading.judge._samples import samples

__all__ = ["compile_ahead", "rule", "samples"]
