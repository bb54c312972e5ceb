"""Crime 32: an allocation fails. `profiling/rules/memory.py` finds the waste that does not."""

from __future__ import annotations

from jaxcrimes._jax_compat.messages import memory
from jaxcrimes.diagnosis.rule import Mistake, record_rule
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.programs.allocations import who_asked_for
from jaxcrimes.profile_records import bytes_text
from jaxcrimes.source import Origin

_IN_BATCHES = (
    "Write the function for one row of the result, and map it over the rows with "
    "`jax.lax.map(one_row, rows, batch_size=128)`, so that only a batch exists at a time."
)
_IN_PIECES = (
    "Check the shape. If it is right, work on a piece at a time, and keep only what you need."
)


@record_rule("failed-allocation", memory.OUT_OF_MEMORY)
def failed_allocation(failure: Failure, said: memory.Allocation) -> Mistake | None:
    asked = (
        f"XLA asked for {said.bytes:,} bytes ({bytes_text(said.bytes)}) and could not have them."
    )
    if (found := who_asked_for(said.bytes)) is None:
        message = f"{asked} The work that needed them was sent on this line, or before it."
        fix = "Use a smaller batch, or let go of arrays that are no longer needed."
        return Mistake(failure.span, message, fix)
    program, array = found
    source = array.source or array
    stack, fix = source.stack, _IN_BATCHES if source.is_pairs else _IN_PIECES
    cause = f"This makes an array of shape {source.shape}, of {source.dtype}."
    saved = max(program.graph.saved, key=lambda each: each.bytes, default=None)
    if saved and saved.bytes >= max(said.bytes / 2, 2 * saved.carried_bytes):
        stack, fix = saved.stack, "Put `@jax.checkpoint` on the loop's body."
        cause = (
            f"For the gradient, this loop saves {saved.steps:,} steps, as in shape {array.shape}."
        )
    span = (*stack, *program.caller, failure.span)[0]
    notes = [(each, f"shape {array.shape} is kept whole") for each in array.stack[:1]]
    notes += [(each, "the call that needed it") for each in program.caller[:1]]
    notes += [(failure.span, "the failure was noticed here")]
    origins = {(at.file, at.line): Origin(at.file, at.line, note) for at, note in reversed(notes)}
    origins.pop((span.file, span.line), None)
    return Mistake(span, f"{cause} {asked}", fix, tuple(reversed(origins.values())))
