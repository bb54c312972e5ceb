"""What a tracer stands for: the value that it wraps, its variable, and the trace's arguments."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import jax

from jaxcrimes._jax_compat.tracebacks import is_jax_file, peek_locals, read_trees


def private(path: str) -> Any:
    """The object at `jax._src.<path>`, or None if this JAX has no such thing."""
    return functools.reduce(
        lambda owner, name: getattr(owner, name, None), path.split("."), sys.modules.get("jax._src")
    )


Tracer: type = jax.core.Tracer
ConcreteArray: Any = private("array.ArrayImpl")
StagedTracer: Any = private("interpreters.partial_eval.DynamicJaxprTracer")
# What `x.at[i]` gives; it holds `x` as `.array` and `i` as `.index`.
IndexUpdate: Any = private("numpy.array_methods._IndexUpdateRef")
# The attribute in which each kind of tracer holds the value of the level below.
_WRAPPED = {
    private("interpreters.batching.BatchTracer"): "val",
    private("interpreters.ad.JVPTracer"): "primal",
    private("interpreters.ad.LinearizeTracer"): "primal",
}
# JAX functions that trace a function, and their parameters that become its arguments.
_TRACED_ARGUMENTS = {
    "_infer_params": ("dynargs",),
    "scan": ("init_flat", "xs_flat"),
    "while_loop": ("init_val_flat",),
    "cond": ("operands",),
    "switch": ("operands",),
    "fun_remat": ("args", "kwargs"),
}


def wrapped_value(tracer: Any) -> Any:
    """What a `vmap` or `grad` tracer wraps; None for anything else."""
    name = _WRAPPED.get(type(tracer))
    return None if name is None else getattr(tracer, name, None)


def variable_of(tracer: Any) -> Any:
    """A staged tracer's variable or literal in the jaxpr; None if holding it would pin an array."""
    atom = getattr(tracer, "val", None)
    return None if isinstance(getattr(atom, "val", None), jax.Array) else atom


class TraceStart(NamedTuple):
    """A running trace's arguments: each one's variable, and its outer value or None.

    `loop` holds the frames of a loop and of its present attempt at tracing the body. JAX makes a
    second attempt when the first changes the type of a Python number in the carry.
    """

    arguments: list[tuple[Any, Any]]
    loop: tuple[FrameType, FrameType] | None


def trace_start(tracer: Any) -> TraceStart | None:
    """How the trace began of which `tracer` is an argument; None if it is not an argument."""
    variables = getattr(getattr(tracer._trace, "frame", None), "invars", ())
    atom = variable_of(tracer)
    if getattr(tracer, "parent", None) is not None or not any(v is atom for v in variables):
        return None
    values, loop, below = [], None, None
    for frame in _frames_that_began(tracer._trace):
        if names := _TRACED_ARGUMENTS.get(frame.f_code.co_name):
            values = jax.tree.leaves(read_trees(frame, *names))
            if below is not None and below.f_code.co_name == "_create_jaxpr":
                loop = frame, below
            break
        below = frame
    if len(values) != len(variables):
        values = [None] * len(variables)
    return TraceStart(list(zip(variables, values, strict=True)), loop)


def _frames_that_began(trace: Any) -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not (
        frame.f_code.co_name.startswith("trace_to_jaxpr")
        and peek_locals(frame).get("trace") is trace
    ):
        frame = frame.f_back
    while frame is not None and is_jax_file(frame.f_code.co_filename):
        yield frame
        frame = frame.f_back


def body_of(params: dict[str, Any]) -> Any:
    """The jaxpr whose outputs become a control-flow primitive's outputs, if it has one."""
    if "branches" in params:
        return params["branches"][-1]
    return params.get("jaxpr") or params.get("body_jaxpr")


def output_variables(jaxpr: Any) -> list[Any]:
    """The output variables of an open or closed jaxpr."""
    return list(getattr(getattr(jaxpr, "jaxpr", jaxpr), "outvars", ()))
