"""A function or a program in, a `Trace` out: each line as JAX's tracer met it."""

from jaxcrimes.tracing._arguments import parse_arguments
from jaxcrimes.tracing._calls import require_fit, trace_call, trace_typed_call
from jaxcrimes.tracing._recorder import Recorder
from jaxcrimes.tracing._tap import Tap

__all__ = [
    "Recorder",
    "Tap",
    "parse_arguments",
    "require_fit",
    "trace_call",
    "trace_typed_call",
]
