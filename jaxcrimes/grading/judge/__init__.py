"""The process that holds the oracle and runs exported programs, never the learner's Python."""

from jaxcrimes.grading.judge._jobs import compile_invariants, rule, samples
from jaxcrimes.grading.judge._judge import Judge, Outcome, row
from jaxcrimes.grading.judge._needed_files import needed_files
from jaxcrimes.grading.judge._programs import compile_ahead, distrusting
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, Spec
from jaxcrimes.grading.judge._wording import table

__all__ = [
    "SAMPLE_ROUND",
    "Judge",
    "Outcome",
    "Spec",
    "compile_ahead",
    "compile_invariants",
    "distrusting",
    "needed_files",
    "row",
    "rule",
    "samples",
    "table",
]
