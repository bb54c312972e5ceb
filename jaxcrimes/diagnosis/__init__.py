"""An exception, a function or a block of code in, `Finding`s out."""

from jaxcrimes.diagnosis._call_watch import CallWatch
from jaxcrimes.diagnosis._diagnose import diagnose
from jaxcrimes.diagnosis._investigation import Investigation
from jaxcrimes.diagnosis.loud import failing_span

__all__ = ["CallWatch", "Investigation", "diagnose", "failing_span"]
