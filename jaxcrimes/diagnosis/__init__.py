"""An exception or a function in, `Finding`s out."""

from jaxcrimes.diagnosis._call_watch import CallWatch
from jaxcrimes.diagnosis._discarded import silent_crimes
from jaxcrimes.diagnosis.loud import explain_exception, failing_span

__all__ = ["CallWatch", "explain_exception", "failing_span", "silent_crimes"]
