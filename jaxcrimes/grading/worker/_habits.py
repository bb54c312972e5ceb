"""What some katas ask besides values: keys used once, and one compilation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jaxcrimes._jax_compat.exporting import counting_work
from jaxcrimes.diagnosis import Investigation, diagnose
from jaxcrimes.records import Finding
from jaxcrimes.source import Span

# A jitted call, and a little arithmetic on its way in or out.
_MOST_DISPATCHES = 3
_CALLS_TO_EXPLAIN = 6


def reused_key(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Finding | None:
    return next((f for f in diagnose(function, *arguments) if f.crime == "key-reuse"), None)


def wasted_compilation(
    function: Callable[..., Any], inputs: Sequence[tuple[Any, ...]], definition: Span
) -> Finding | None:
    """The function has been called on `inputs` already, so nothing is left to compile."""
    with counting_work() as work:
        for arguments in inputs:
            function(*arguments)
    if work.compilations:
        with Investigation(deep=True) as investigation:
            for _ in range(_CALLS_TO_EXPLAIN):
                function(*inputs[0])
        explained = (f for f in investigation.findings if f.crime == "recompilation")
        message = f"It compiled {work.compilations} more times when it was called again."
        fix = "Jit one function, once, and pass what changes as an argument."
        return next(explained, None) or Finding.at(definition, "recompilation", message, fix)
    if work.dispatches > _MOST_DISPATCHES * len(inputs):
        message = (
            f"Each call runs {work.dispatches // len(inputs)} separate operations from Python. "
            "That avoids compiling again, but gives up the speed that `jax.jit` was there for."
        )
        return Finding.at(definition, "recompilation", message, "Keep it jitted, but jit it once.")
    return None
