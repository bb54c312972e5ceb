"""Traces one call of one function, and diagnoses it on the way."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.observing import bypassing_caches
from jaxcrimes.diagnosis import Investigation
from jaxcrimes.errors import UsageError
from jaxcrimes.trace_records import Trace
from jaxcrimes.tracing._graphs import StagedCall
from jaxcrimes.tracing._recorder import Recorder

_NUMBERS = (bool, int, float, complex)


def trace_call(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    *,
    seconds: float = math.inf,
    echo: bool = True,
    traces_numbers: bool = True,
    is_kata: bool = False,
) -> Trace:
    """Nothing is compiled or computed, so a `jax.ShapeDtypeStruct` can stand for any array.

    A jitted function is handed its arguments as they are, since only it knows which are static.
    """
    is_jitted = _is_jitted(function)

    def is_traced(leaf: object) -> bool:
        if is_jitted or isinstance(leaf, jax.ShapeDtypeStruct):
            return isinstance(leaf, jax.ShapeDtypeStruct)
        if isinstance(leaf, np.ndarray | np.generic):
            return leaf.dtype.kind in "biufcV"
        return isinstance(leaf, jax.Array) or (traces_numbers and type(leaf) in _NUMBERS)

    code = getattr(inspect.unwrap(function), "__code__", None)
    recorder = Recorder(seconds, code.co_filename if code and code.co_filename[0] == "<" else "")

    investigation = Investigation(deep=True, may_be_static=not is_kata, honour_ignores=not is_kata)
    # The first one probes JAX, which must not happen in the middle of a trace.
    with Investigation(deep=True):
        pass

    # Inside the trace, since the rules take a tracer whose trace is over for a leaked one.
    def followed(*args: Any, **kwargs: Any) -> None:
        with investigation, recorder.following(echo):
            function(*args, **kwargs)

    with bypassing_caches():
        jaxpr, error = StagedCall(args, kwargs, is_traced).graph(followed)
        return recorder.finish(jaxpr, error, investigation.diagnosis)


def _is_jitted(function: object) -> bool:
    while isinstance(function, functools.partial):
        function = function.func
    return hasattr(function, "lower")


def trace_typed_call(
    function: Callable[..., Any],
    name: str,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    seconds: float,
    is_kata: bool = False,
) -> Trace:
    """For arguments from a command line, where only an array type makes a tracer."""
    require_fit(function, name, args, kwargs)
    trace = trace_call(
        function, args, kwargs, seconds=seconds, echo=False, traces_numbers=False, is_kata=is_kata
    )
    numbers = [x for x in (*args, *kwargs.values()) if type(x) in (bool, int, float)]
    if not numbers or _is_jitted(function):
        return trace
    kind = {bool: "bool[]", int: "i32[]", float: "f32[]"}[type(numbers[0])]
    note = (
        f"`{numbers[0]}` went in as plain Python, as a static argument would. To see it as the "
        f"tracer that `jax.jit` makes of a number, give `{kind}` in its place."
    )
    return dataclasses.replace(trace, notes=(note,))


def require_fit(
    function: Callable[..., Any], name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> None:
    """UsageError if the function cannot be called with these arguments."""
    signature = None
    with contextlib.suppress(TypeError, ValueError):
        # A decorator may supply arguments itself, so only `jit` is looked through.
        signature = inspect.signature(function, follow_wrapped=_is_jitted(function))
    try:
        if signature:
            signature.bind(*args, **kwargs)
    except TypeError as error:
        assert signature
        bare = (p.replace(annotation=p.empty) for p in signature.parameters.values())
        count = len(args) + len(kwargs)
        raise UsageError(
            f"`{name}{inspect.Signature(list(bare))}` cannot be called with "
            f"{count} argument{'s' * (count != 1)}: {error}.",
            "Give one example for each parameter: an array type such as `f32[8,3]`, or a value.",
        ) from None
