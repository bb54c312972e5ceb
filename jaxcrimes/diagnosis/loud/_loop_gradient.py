"""Crime 3's sequel: the loop is in the graph, and has no reverse-mode gradient."""

from __future__ import annotations

from jaxcrimes._jax_compat.tracebacks import unfiltered_entries
from jaxcrimes._jax_compat.tracer_history import stack_of_transposed_equation
from jaxcrimes.diagnosis.loud._scene import failing_span
from jaxcrimes.records import Finding, Origin
from jaxcrimes.source import Span, is_user_file


def loop_without_gradient(error: BaseException) -> Finding | None:
    """The error is raised on the way back, long after the line of the loop has run."""
    if type(error) is not ValueError or "does not work for lax.while_loop" not in str(error):
        return None
    stack = stack_of_transposed_equation([entry.tb_frame for entry in unfiltered_entries(error)])
    loop = next((Span(file, line, line) for file, line in stack if is_user_file(file)), None)
    asked = failing_span(error)
    if (span := loop or asked) is None:
        return None
    return Finding.at(
        span,
        "loops",
        "A `lax.while_loop`, or a `lax.fori_loop` with a traced bound, has no reverse-mode "
        "gradient: JAX cannot know how many steps to keep for the way back.",
        "Run a fixed number of steps with `lax.scan`, and mask those that do not count.",
        origins=(Origin(asked.file, asked.line, "the gradient is taken here"),)
        if loop and asked
        else (),
        exception=type(error).__name__,
    )
