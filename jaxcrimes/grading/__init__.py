"""One kata and one source file in, one `Verdict` out. JAX is loaded in child processes only."""

from jaxcrimes.grading._grader import DEFAULT_TIMEOUT, Grader
from jaxcrimes.grading._scoring import parse_weights, rescore
from jaxcrimes.grading._submission import Submission
from jaxcrimes.processes import GraderError

__all__ = ["DEFAULT_TIMEOUT", "Grader", "GraderError", "Submission", "parse_weights", "rescore"]
