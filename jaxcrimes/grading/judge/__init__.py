"""What a judge works with. It has the oracle and runs exported programs, never an answer."""

from jaxcrimes.grading.judge._differences import Trial
from jaxcrimes.grading.judge._judge import Judge, Outcome, row
from jaxcrimes.grading.judge._loading import load_spec
from jaxcrimes.grading.judge._programs import (
    IN_THE_MEANTIME,
    UnusableEvidence,
    compile_ahead,
    distrusting,
)
from jaxcrimes.grading.judge._recorded_spec import NotRecorded, RecordedSpec
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, Spec
from jaxcrimes.grading.judge._wording import table

__all__ = [
    "IN_THE_MEANTIME",
    "SAMPLE_ROUND",
    "Judge",
    "NotRecorded",
    "Outcome",
    "RecordedSpec",
    "Spec",
    "Trial",
    "UnusableEvidence",
    "compile_ahead",
    "distrusting",
    "load_spec",
    "row",
    "table",
]
