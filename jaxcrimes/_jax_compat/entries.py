"""Hear two ways into JAX that no operation announces: a new trace, and an eager `device_put`."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import jax

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.tracebacks import Patch, trace_on_vector

_PUT = "_batched_device_put_impl"


def _trace_patch(owner: type, hear: Callable[[], None]) -> Patch:
    eager = private("core", "eval_trace")

    def wrap(original: Callable[[Any], None]) -> Callable[[Any], None]:
        def enter(context: Any) -> None:
            original(context)
            if context.trace is not eager:
                hear()

        return enter

    return Patch(owner, "__enter__", wrap)


@capability("trace-starts", "`run --deep` slows all of a program's Python, not only its traces.")
def TRACE_STARTS() -> type:
    owner = private("core", "SetCurrentTraceContextManager")
    heard: list[None] = []

    def inner(x: jax.Array) -> jax.Array:
        require(heard, "begins each trace with `set_current_trace`")
        return x

    def program(x: jax.Array) -> None:
        for transformed in (jax.jit(inner), jax.vmap(inner), lambda x: jax.vjp(inner, x)):
            heard.clear()
            transformed(x)

    with hooks.muted(), _trace_patch(owner, lambda: heard.append(None)).applied():
        trace_on_vector(program)
    return owner


def hearing_traces(hear: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    """Call `hear` before a transformation runs its function, and at times while it does."""
    owner = TRACE_STARTS.get()
    return _trace_patch(owner, hear).applied() if owner else contextlib.nullcontext()


@capability("device-puts", "`run --deep` misses 64-bit data that `jax.device_put` cuts.")
def DEVICE_PUTS() -> object:
    """Trying it would start the backend."""
    owner = private("dispatch")
    is_used = _PUT in inspect.unwrap(jax.device_put).__code__.co_names
    require(is_used and hasattr(owner, _PUT), "moves a batch of arrays with one function")
    return owner


def hearing_device_puts(
    hear: Callable[[Sequence[Any]], None],
) -> contextlib.AbstractContextManager[None]:
    """Call `hear` with the leaves that `jax.device_put` is given outside any trace."""

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def put(*leaves: Any, **options: Any) -> Any:
            hear(leaves)
            return original(*leaves, **options)

        return put

    owner = DEVICE_PUTS.get()
    return Patch(owner, _PUT, wrap).applied() if owner else contextlib.nullcontext()
