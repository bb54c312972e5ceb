"""From an exception to what is wrong, where that came from, and what would mend it."""

from jaxcrimes.shape_tracker.explaining._explain import explain, explain_shape_error
from jaxcrimes.shape_tracker.explaining._provenance import trace_back

__all__ = ["explain", "explain_shape_error", "trace_back"]
