"""The process that holds the oracle and runs exported programs, never the learner's Python."""

from jaxcrimes.grading.judge._jobs import compile_invariants, rule, samples
from jaxcrimes.grading.judge._judge import Judge, Outcome, row
from jaxcrimes.grading.judge._programs import compile_ahead, distrusting

__all__ = [
    "Judge",
    "Outcome",
    "compile_ahead",
    "compile_invariants",
    "distrusting",
    "row",
    "rule",
    "samples",
]
