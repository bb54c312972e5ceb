"""One kata and one source file in, one `Verdict` out. JAX is loaded in child processes only."""

from jaxcrimes.grading._costs import RECORDED_COST
from jaxcrimes.grading._grader import DEFAULT_TIMEOUT, Grader
from jaxcrimes.grading._inspection import FailingCall, failing_call, trace_answer
from jaxcrimes.grading._recording import record_spec
from jaxcrimes.grading._scoring import parse_weights, rescore
from jaxcrimes.grading._stand_ins import Sitting
from jaxcrimes.grading._submission import Submission
from jaxcrimes.processes import GraderError

__all__ = [
    "DEFAULT_TIMEOUT",
    "RECORDED_COST",
    "FailingCall",
    "Grader",
    "GraderError",
    "Sitting",
    "Submission",
    "failing_call",
    "parse_weights",
    "record_spec",
    "rescore",
    "trace_answer",
]
