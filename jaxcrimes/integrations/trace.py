"""`jaxcrimes.trace`, whose result displays itself in a notebook and at a prompt."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from rich.console import RenderableType

from jaxcrimes.errors import UsageError
from jaxcrimes.render import screen_html, screen_text, trace_view
from jaxcrimes.trace_records import Trace
from jaxcrimes.tracing import require_fit, trace_call


def trace(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
    """Show `fn` line by line as `jax.jit` traces it, up to its crime if it commits one.

    Arrays, Python numbers and `jax.ShapeDtypeStruct`s become tracers, in any pytree; other
    arguments are passed as they are. A function that is jitted already keeps its static arguments.
    Nothing is compiled, but the function's Python does run, side effects included.

    Returns:
        A record with `lines`, `findings` and `stop`. Print it, or end a notebook cell with it.
    """
    if not callable(fn):
        raise TypeError(
            f"trace needs a function, not {type(fn).__name__}. Write trace(f, x), not trace(f(x))."
        )
    try:
        require_fit(fn, getattr(fn, "__name__", "fn"), args, kwargs)
    except UsageError as error:
        raise TypeError(error.cause) from None
    return DisplayedTrace(**vars(trace_call(fn, args, kwargs)))


class DisplayedTrace(Trace):
    def __repr__(self) -> str:
        return screen_text(self._view())

    def _repr_html_(self) -> str:
        return screen_html(self._view())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _view(self) -> RenderableType:
        if not (shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython()):
            return trace_view(self)
        from jaxcrimes.integrations._notebook import with_cell_names

        return trace_view(with_cell_names(self, shell))
