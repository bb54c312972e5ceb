"""What JAX is doing, read from the frames of a thread."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from pathlib import Path
from types import CodeType
from typing import Literal

from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.source import is_user_file

Activity = Literal[
    "importing", "compiling", "tracing", "waiting", "calling", "dispatching", "python"
]
# Where the frames show several, the first of these is the one that takes the time.
_ORDER: tuple[Activity, ...] = (
    *("importing", "compiling", "tracing", "waiting", "calling", "dispatching", "python"),
)
_HERE = Path(__file__).parent
_OUR_HOOKS: dict[str, Activity] = {
    "lower_program": "compiling",
    "compile_program": "compiling",
    "call_program": "calling",
    "after_warm_call": "calling",
}
# These run no operation.
_PLAIN_PYTHON = ("tree", "tree_util", "util", "traceback_util", "config")


@functools.lru_cache(maxsize=8192)
def _activity_of(file: str, function: str) -> Activity:
    path = Path(file)
    if path.parent == _HERE:
        return "waiting" if path.stem == "conversions" else _OUR_HOOKS.get(function, "python")
    if not is_jax_file(file) or path.stem in _PLAIN_PYTHON:
        return "python"
    if function.startswith("trace_to_jaxpr") and "nounits" not in function:
        return "tracing"
    if function in ("device_get", "block_until_ready", "_value"):
        return "waiting"
    return "importing" if (path.stem, function) == ("xla_bridge", "backends") else "dispatching"


def activity_in(codes: Iterable[CodeType]) -> Activity:
    """Starting JAX's backend counts as importing. `calling` is inside a compiled program's call."""
    found: set[Activity] = {"python"}
    is_below_user = True
    for code in codes:  # Innermost first.
        is_below_user = is_below_user and not is_user_file(code.co_filename)
        activity = _activity_of(code.co_filename, code.co_name)
        if is_below_user or activity in ("tracing", "compiling"):
            found.add(activity)
    return min(found, key=_ORDER.index)
