"""A tracer's past: where it was made, why it is traced, and whether its trace is over."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.tracebacks import COLD_CALL, is_jax_file, peek_locals
from jaxcrimes._jax_compat.tracers import StagedTracer, wrapped_value

# JAX's functions that refuse a tracer call it by one of these names.
_REFUSED_NAMES = ("tracer", "self", "arg", "val", "x", "t", "shape", "idx", "index")
BEGIN_TRACES = ("trace_to_", "_batch_inner", "batch_subtrace", "jvp_subtrace", "linearize")


def refused_tracers(inner_frames: list[FrameType]) -> list[Any]:
    """The tracers in JAX's frames below the user's line, the likeliest to be refused first."""
    found: list[Any] = []
    for frame in reversed(inner_frames):
        if is_jax_file(frame.f_code.co_filename):
            variables = peek_locals(frame)
            for name in sorted(variables, key=lambda name: name not in _REFUSED_NAMES):
                value = variables[name]
                items = value if type(value) in (tuple, list) else (value,)
                found += [item for item in items if isinstance(item, jax.core.Tracer)]
    return found


def has_escaped(tracer: Any, running: Iterable[FrameType]) -> bool:
    """Whether its trace was over before the error, given the unfiltered frames above the error."""
    trace = tracer._trace
    return not any(
        value is trace
        for frame in running
        if is_jax_file(frame.f_code.co_filename)
        for value in peek_locals(frame).values()
    )


def captured_tracers(inner_frames: list[FrameType]) -> list[Any]:
    """The tracers that a jitted function closed over, given the frames of its failed call."""
    found: list[Any] = []
    for frame in inner_frames:
        if frame.f_code.co_name == COLD_CALL:
            found += getattr(peek_locals(frame).get("p"), "consts", ())
    return [value for value in found if isinstance(value, jax.core.Tracer)]


def _layers(tracer: Any) -> list[Any]:
    layers = []
    while isinstance(tracer, jax.core.Tracer):
        layers.append(tracer)
        tracer = wrapped_value(tracer)
    return layers


def creation_stack(tracer: Any) -> list[tuple[str, int]]:
    """The file and line of each frame when it was made, innermost first; empty if unknown."""
    for layer in _layers(tracer):
        for name in ("_line_info", "source_info"):
            with contextlib.suppress(AttributeError):
                frames = object.__getattribute__(layer, name).traceback.frames
                return [(frame.file_name, frame.line_num) for frame in frames]
    return []


def stack_of_transposed_equation(frames: list[FrameType]) -> list[tuple[str, int]]:
    """As `creation_stack`, for the operation that a failed backward pass had reached."""
    for frame in reversed(frames):
        if frame.f_code.co_name.startswith("backward_pass"):
            with contextlib.suppress(AttributeError):
                origin: Any = peek_locals(frame).get("eqn")
                return [(at.file_name, at.line_num) for at in origin.source_info.traceback.frames]
    return []


@dataclass(frozen=True)
class Tracing:
    """Why a value is traced. `arguments` is None where that cannot be told."""

    transformation: str
    function: str = ""
    file: str | None = None
    line: int | None = None
    arguments: tuple[str, ...] | None = None
    arguments_are_settings: bool = False


def is_countable(dtype: Any) -> bool:
    """An integer or a boolean. A random key's dtype has no kind."""
    return getattr(dtype, "kind", None) in ("b", "i", "u")


def why_traced(tracer: Any) -> Tracing:
    layers = _layers(tracer)
    batched = any(type(layer).__name__ == "BatchTracer" for layer in layers)
    if batched or not isinstance(layers[-1], StagedTracer):
        return Tracing("vmap" if batched else "grad")
    staged = layers[-1]
    try:
        info, frame = staged._debug_info, staged._trace.frame
        positions, _ = frame.find_progenitors(staged)
        names = tuple(info.arg_names[position] for position in positions)
        avals = [frame.invars[position].aval for position in positions]
    except Exception:  # All of this is private, and the finding is useful without it.
        return Tracing("jit")
    settings = all(aval.shape == () and is_countable(aval.dtype) for aval in avals)
    where = info.func_filename, info.func_lineno
    return Tracing(info.traced_for, info.func_name, *where, names, bool(avals) and settings)
