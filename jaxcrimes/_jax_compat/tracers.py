"""What a tracer stands for: the value that it wraps, its variable, and the trace's arguments."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import jax
from jax.core import Tracer
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, Var
from jax.interpreters import partial_eval

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, require
from jaxcrimes._jax_compat.refused_calls import read_trees
from jaxcrimes._jax_compat.tracebacks import is_jax_file, trace_on_vector
from jaxcrimes.source import peek_locals

# The tracers of `jit` and of loops. Should JAX withdraw the name, nothing is an instance.
StagedTracer: type = getattr(partial_eval, "DynamicJaxprTracer", type("StagedTracer", (), {}))
# JAX functions that trace a function, and their parameters that become its arguments.
_TRACED_ARGUMENTS = {
    "_infer_params": ("dynargs",),
    "scan": ("init_flat", "xs_flat"),
    "while_loop": ("init_val_flat",),
    "cond": ("operands",),
    "switch": ("operands",),
    "fun_remat": ("args", "kwargs"),
}


@capability(
    "wrapped-values",
    "Values are not followed into or out of `vmap` and `grad`, nor inspected inside them.",
)
def WRAPPED_VALUES() -> dict[type, str]:
    """The attribute in which each kind of tracer holds the value of the level below."""
    attributes: dict[type, str] = {}

    def program(x: jax.Array) -> None:
        def look_for(name: str, tracer: jax.Array) -> jax.Array:
            require(getattr(tracer, name) is x, f"keeps what a tracer wraps in `.{name}`")
            attributes[type(tracer)] = name
            return tracer

        jax.vmap(lambda tracer: look_for("val", tracer))(x)
        jax.jvp(lambda tracer: look_for("primal", tracer), (x,), (x,))
        jax.vjp(lambda tracer: look_for("primal", tracer), x)

    with hooks.muted():
        trace_on_vector(program)
    return attributes


def wrapped_value(tracer: object) -> Any:
    """What a `vmap` or `grad` tracer wraps; None for anything else, or if that cannot be told."""
    if type(tracer) is StagedTracer or not issubclass(type(tracer), Tracer):
        return None
    name = (WRAPPED_VALUES.get() or {}).get(type(tracer))
    return None if name is None else getattr(tracer, name, None)


class TraceStart(NamedTuple):
    """A running trace's arguments: each one's variable, and its outer value or None.

    `loop` holds the frames of a loop and of its present attempt at tracing the body. JAX makes a
    second attempt when the first changes the type of a Python number in the carry.
    """

    arguments: list[tuple[Var, object]]
    loop: tuple[FrameType, FrameType] | None


@capability(
    "trace-arguments",
    "The shape tracker does not follow a value into or out of a jitted function, a loop or a "
    "branch, except in the source.",
)
def TRACE_ARGUMENTS() -> bool:
    made: list[Var] = []

    def program(x: jax.Array) -> jax.Array:
        def inner(argument: jax.Array) -> jax.Array:
            start = _trace_start(argument, sys._getframe())
            is_read = start is not None and start.arguments[0][1] is x
            require(is_read, "holds the arguments of a trace in its frames")
            return argument

        result = jax.jit(inner)(x)
        made.append(result.val)
        return result

    with hooks.muted():
        jaxpr = trace_on_vector(program)
    require(output_variables(jaxpr) == made, "keeps a tracer's variable in `.val`")
    return True


def variable_of(tracer: Any) -> Var | Literal | None:
    """A staged tracer's variable or literal in the jaxpr; None if holding it would pin an array."""
    atom = tracer.val if TRACE_ARGUMENTS.get() else None
    return (
        None if type(atom) is not Var and isinstance(getattr(atom, "val", 0), jax.Array) else atom
    )


def trace_start(tracer: Tracer, inside: FrameType | None = None) -> TraceStart | None:
    """How the trace began of which a staged tracer is an argument; None if it is not one.

    For a trace that an error has ended, give a frame of the traceback that is `inside` it.
    """
    return _trace_start(tracer, inside or sys._getframe()) if TRACE_ARGUMENTS.available else None


def _trace_start(tracer: Any, inside: FrameType) -> TraceStart | None:
    variables = getattr(getattr(tracer._trace, "frame", None), "invars", ())
    if tracer.parent is not None or not any(variable is tracer.val for variable in variables):
        return None
    values, loop, below = [], None, None
    for frame in _frames_that_began(tracer._trace, inside):
        if names := _TRACED_ARGUMENTS.get(frame.f_code.co_name):
            values = jax.tree.leaves(read_trees(frame, *names))
            if below is not None and below.f_code.co_name == "_create_jaxpr":
                loop = frame, below
            break
        below = frame
    if len(values) != len(variables):
        values = [None] * len(variables)
    return TraceStart(list(zip(variables, values, strict=True)), loop)


def _frames_that_began(trace: object, frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None and not (
        frame.f_code.co_name.startswith("trace_to_jaxpr")
        and peek_locals(frame).get("trace") is trace
    ):
        frame = frame.f_back
    while frame is not None and is_jax_file(frame.f_code.co_filename):
        yield frame
        frame = frame.f_back


def body_of(params: dict[str, Any]) -> Jaxpr | ClosedJaxpr | None:
    """The jaxpr whose outputs become a control-flow primitive's outputs, if it has one."""
    if "branches" in params:
        return params["branches"][-1]
    return params.get("jaxpr") or params.get("body_jaxpr")


def output_variables(jaxpr: Jaxpr | ClosedJaxpr | None) -> list[Var | Literal]:
    """The output variables of an open or closed jaxpr."""
    return list(getattr(getattr(jaxpr, "jaxpr", jaxpr), "outvars", ()))
