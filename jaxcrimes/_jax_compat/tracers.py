"""What a tracer stands for: the value that it wraps, its variable, and the trace's arguments."""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.tracebacks import is_jax_file, peek_locals


def private(path: str) -> Any:
    """The object at `jax._src.<path>`, or None if this JAX has no such thing."""
    return functools.reduce(
        lambda owner, name: getattr(owner, name, None), path.split("."), sys.modules.get("jax._src")
    )


Tracer: type = jax.core.Tracer
StagedTracer: Any = private("interpreters.partial_eval.DynamicJaxprTracer")
# The attribute in which each kind of tracer holds the value of the level below.
_WRAPPED = {
    private("interpreters.batching.BatchTracer"): "val",
    private("interpreters.ad.JVPTracer"): "primal",
    private("interpreters.ad.LinearizeTracer"): "primal",
}
# JAX functions that trace a function, and their parameters that become its arguments.
_TRACED_ARGUMENTS = {
    "_infer_params": ("dynargs",),
    "scan": ("init", "xs"),
    "while_loop": ("init_val",),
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
    atom = tracer.val
    return None if isinstance(getattr(atom, "val", None), jax.Array) else atom


def trace_arguments(tracer: Any) -> list[tuple[Any, Any]]:
    """If `tracer` is an argument of a running trace, each argument's variable and outer value.

    The value is None where it cannot be told.
    """
    variables = tracer._trace.frame.invars
    if tracer.parent is not None or not any(variable is tracer.val for variable in variables):
        return []
    values = _outer_values(tracer._trace)
    if len(values) != len(variables):
        values = [None] * len(variables)
    return list(zip(variables, values, strict=True))


def _outer_values(trace: Any) -> list[Any]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not (
        frame.f_code.co_name.startswith("trace_to_jaxpr")
        and peek_locals(frame).get("trace") is trace
    ):
        frame = frame.f_back
    while frame is not None and is_jax_file(frame.f_code.co_filename):
        if names := _TRACED_ARGUMENTS.get(frame.f_code.co_name):
            found = peek_locals(frame)
            return jax.tree.leaves([found.get(name) for name in names])
        frame = frame.f_back
    return []


def body_of(params: dict[str, Any]) -> Any:
    """The jaxpr whose outputs become a control-flow primitive's outputs, if it has one."""
    if "branches" in params:
        return params["branches"][-1]
    return params.get("jaxpr") or params.get("body_jaxpr")


def output_variables(jaxpr: Any) -> list[Any]:
    """The output variables of an open or closed jaxpr."""
    return list(getattr(getattr(jaxpr, "jaxpr", jaxpr), "outvars", ()))
