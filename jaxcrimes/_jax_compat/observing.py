"""What JAX is doing just now, and what its equations remember of where they came from."""

from __future__ import annotations

import contextlib
import enum
import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import jax
from jax._src import api, core
from jax._src.interpreters import ad, batching, partial_eval
from jax._src.numpy import array_methods

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.tracebacks import COLD_CALL, peek_locals
from jaxcrimes._jax_compat.tracers import wrapped_value

# The functions behind `.item()` and `.tolist()` of a tracer.
_TAKES_VALUE = frozenset({array_methods._item.__code__})


class Mode(enum.Enum):
    EAGER = enum.auto()
    DIFFERENTIATED = enum.auto()
    BATCHED = enum.auto()
    STAGED = enum.auto()


def current_mode() -> Mode:
    """The transformation that hides the most from the code that is running."""
    mode, trace = Mode.EAGER, core.trace_ctx.trace
    while trace is not None and trace is not core.eval_trace:
        if isinstance(trace, partial_eval.DynamicJaxprTrace):
            return Mode.STAGED
        if isinstance(trace, batching.BatchTrace):
            mode = Mode.BATCHED
        elif mode is Mode.EAGER and isinstance(trace, ad.JVPTrace | ad.LinearizeTrace):
            mode = Mode.DIFFERENTIATED
        trace = getattr(trace, "parent_trace", None)
    return mode


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Run JAX operations of our own, eagerly, without any listener or line tracer hearing them."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        with hooks.muted(), core.eval_context():
            yield
    finally:
        sys.settrace(tracer)


@functools.cache
def _cache_generation() -> Any:
    return jax.make_user_context(None)


def bypassing_caches() -> contextlib.AbstractContextManager[Any]:
    """Inside, every jitted function is traced anew. What is cached for outside stays."""
    return _cache_generation()(object())


def static_arguments() -> tuple[frozenset[int], frozenset[str]]:
    """Of the jitted function whose cold call is being announced."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_name != COLD_CALL:
        frame = frame.f_back
    if frame is None:
        return frozenset(), frozenset()
    info = peek_locals(frame)["jit_info"]
    return frozenset(info.static_argnums or ()), frozenset(info.static_argnames or ())


def undecorated(jitted: Any) -> Any:
    """A warm call is announced with the jitted function, and a cold one with the plain one."""
    return getattr(jitted, "_fun", jitted)


def equation_frames(equation: Any) -> list[tuple[CodeType, int]]:
    """Code and instruction offset, innermost first, up to the nearest enclosing `jit`."""
    traceback = equation.source_info.traceback
    return list(zip(*traceback.raw_frames(), strict=True)) if traceback else []


def is_backward(equation: Any) -> bool:
    """Whether it belongs to the way back of a gradient, recomputations included."""
    return "transpose(" in str(equation.source_info.name_stack)


def in_backward_pass() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not frame.f_code.co_name.startswith("backward_pass"):
        frame = frame.f_back
    return frame is not None


def cut_from_gradient(frame: FrameType) -> bool:
    """Whether this frame, just entered, is `.item()` of a float that is being differentiated."""
    if frame.f_code not in _TAKES_VALUE:
        return False
    value = peek_locals(frame).get("self")
    return isinstance(value, ad.JVPTracer | ad.LinearizeTracer) and value.dtype.kind == "f"


@contextlib.contextmanager
def hearing_pullbacks(hear: Callable[[Callable[[], Any], Any], None]) -> Iterator[None]:
    """After each backward pass, call `hear` with a function that repeats it, and its result."""
    original = api.VJP.__call__

    @functools.wraps(original)
    def call(pullback: Any, *cotangents: Any) -> Any:
        gradients = original(pullback, *cotangents)
        hear(lambda: original(pullback, *cotangents), gradients)
        return gradients

    api.VJP.__call__ = call  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        api.VJP.__call__ = original  # type: ignore[method-assign]


def real_value(value: Any, lane: int | None = None) -> Any:
    """The array under `grad` and `vmap` tracers, or one lane of it; None if there is none yet."""
    while isinstance(value, jax.core.Tracer):
        axis = value.batch_dim if isinstance(value, batching.BatchTracer) else None
        value = wrapped_value(value)
        if isinstance(axis, int) and not isinstance(value, jax.core.Tracer):
            moved = jax.numpy.moveaxis(value, axis, 0)
            return moved if lane is None else moved[lane]
    return value


def is_literal(atom: Any) -> bool:
    return isinstance(atom, core.Literal)


def bind(equation: Any, values: list[Any]) -> list[Any]:
    """Run one equation that has no body."""
    primitive = equation.primitive
    with equation.ctx.manager:
        result = primitive.bind(*values, **primitive.get_bind_params(equation.params))
    return list(result) if primitive.multiple_results else [result]


def called_body(equation: Any) -> Any:
    """The jaxpr that the equation merely calls, with the same inputs and outputs; or None."""
    name = equation.primitive.name
    if name in ("jit", "checkpoint", "remat2"):
        return equation.params["jaxpr"]
    is_call = name in ("closed_call", "eval_jaxpr", "custom_jvp_call", "custom_vjp_call")
    return equation.params.get("call_jaxpr") if is_call else None
