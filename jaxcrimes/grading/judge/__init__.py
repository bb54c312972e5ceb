"""What a judge works with. It has the oracle and runs exported programs, never an answer."""

from jaxcrimes.grading.judge._judge import Judge, Outcome, row
from jaxcrimes.grading.judge._programs import (
    IN_THE_MEANTIME,
    UnusableEvidence,
    compile_ahead,
    distrusting,
)
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, Spec, load_spec
from jaxcrimes.grading.judge._wording import table

__all__ = [
    "IN_THE_MEANTIME",
    "SAMPLE_ROUND",
    "Judge",
    "Outcome",
    "Spec",
    "UnusableEvidence",
    "compile_ahead",
    "distrusting",
    "load_spec",
    "row",
    "table",
]
