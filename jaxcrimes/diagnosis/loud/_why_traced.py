"""Says which argument made a value traced, and when marking it static is the better fix."""

from __future__ import annotations

from typing import Any

from jaxcrimes._jax_compat.tracer_history import Tracing, creation_stack, why_traced
from jaxcrimes.records import Origin
from jaxcrimes.source import is_user_file

_LOOPS = {
    "scan": "`lax.scan`",
    "fori_loop": "`lax.fori_loop`",
    "while_body": "`lax.while_loop`",
    "while_cond": "`lax.while_loop`",
    "while_loop": "`lax.while_loop`",
    "cond": "`lax.cond`",
    "switch": "`lax.switch`",
}


def explain_tracing(
    tracer: Any, crime: str, may_be_static: bool
) -> tuple[str, str, tuple[Origin, ...]]:
    """A sentence for the message, a sentence for the fix, and the lines that they point to."""
    if not may_be_static:
        # In a kata every argument is traced, and the brief says so.
        return "", "", ()
    tracing = why_traced(tracer)
    if tracing.transformation == "vmap":
        return "It is traced because `jax.vmap` runs the whole batch at once.", "", ()
    if tracing.transformation == "grad":
        return "It is traced because JAX is taking its derivative.", "", ()
    if tracing.arguments is None:
        return "", "", ()
    if not tracing.arguments:
        return _computed_from_constants(tracer)
    names = " and ".join(f"`{name}`" for name in tracing.arguments[:3])
    plural = "s" if len(tracing.arguments) > 1 else ""
    by = _LOOPS.get(tracing.transformation, f"`jax.{tracing.transformation}`")
    reason = (
        f"It comes from the argument{plural} {names} of `{tracing.function}`, which {by} traces."
    )
    origins: tuple[Origin, ...] = ()
    if tracing.file and tracing.line and is_user_file(tracing.file):
        origins = (Origin(tracing.file, tracing.line, f"{names} enters the trace here"),)
    return reason, _static_advice(tracing, crime), origins


def _static_advice(tracing: Tracing, crime: str) -> str:
    names = tracing.arguments or ()
    if tracing.transformation != "jit" or not tracing.arguments_are_settings or crime == "numpy":
        return ""
    if not all(name.isidentifier() for name in names):
        return ""
    setting = repr(names[0] if len(names) == 1 else names).replace("'", '"')
    return (
        f"If `{names[0]}` is a setting that takes only a few values, the better fix is to mark it "
        f"static, with `static_argnames={setting}` in `jax.jit`: each value then compiles once. "
        "Otherwise,"
    )


def _computed_from_constants(tracer: Any) -> tuple[str, str, tuple[Origin, ...]]:
    made = [place for place in creation_stack(tracer) if is_user_file(place[0])]
    return (
        "It depends on no argument, but inside a trace even `jax.numpy` on constants is traced.",
        "Compute it with plain Python or NumPy, such as `max` or `np.prod`, and it stays a real "
        "number. Otherwise,",
        tuple(Origin(file, line, "`jax.numpy` made it a tracer here") for file, line in made[:1]),
    )
