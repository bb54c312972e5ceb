"""Which graph the running code adds its operations to."""

from __future__ import annotations

from jax.extend import core

from jaxcrimes._jax_compat.observing import Mode, mode_of


def current_graph() -> int | None:
    """A number that differs for each graph under construction, or None if there is none.

    `jit` and the bodies of `scan` and `cond` each begin a graph. `vmap` and `grad` do not.
    """
    trace = core.find_top_trace(None)
    while trace is not None and mode_of(trace) is not Mode.STAGED:
        trace = getattr(trace, "parent_trace", None)
    return None if trace is None else id(trace)
