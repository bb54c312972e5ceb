"""A tracer's past: where it was made, why it is traced, and whether its trace is over."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.tracebacks import is_jax_file, peek_locals
from jaxcrimes._jax_compat.tracers import StagedTracer, wrapped_value

# JAX's functions that refuse a tracer call it by one of these names.
_REFUSED_NAMES = ("tracer", "self", "arg", "val", "x", "t", "shape", "idx", "index")


def refused_tracer(inner_frames: list[FrameType]) -> Any:
    """The tracer that JAX raised about, given the frames below the user's line; or None."""
    for frame in reversed(inner_frames):
        if not is_jax_file(frame.f_code.co_filename):
            continue
        variables = peek_locals(frame)
        for name in _REFUSED_NAMES:
            value: Any = variables.get(name)
            for item in value if type(value) in (tuple, list) else (value,):
                if isinstance(item, jax.core.Tracer):
                    return item
    return None


def ended_tracers(frames: list[FrameType]) -> list[Any]:
    """The tracers that these JAX frames hold and whose traces have been closed."""
    found = []
    for frame in reversed(frames):
        if is_jax_file(frame.f_code.co_filename):
            for value in peek_locals(frame).values():
                items = value if type(value) in (tuple, list) else (value,)
                found += [item for item in items if isinstance(item, jax.core.Tracer)]
    return [tracer for tracer in found if not tracer._trace.is_valid()]


def has_escaped(tracer: Any, outer_frames: Iterable[FrameType]) -> bool:
    """Whether its trace was over before the error, given the unfiltered frames above the error."""
    if tracer._trace.is_valid():
        return False
    return not any(
        value is tracer._trace
        for frame in outer_frames
        if is_jax_file(frame.f_code.co_filename)
        for value in peek_locals(frame).values()
    )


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


@dataclass(frozen=True)
class Tracing:
    """Why a value is traced. `arguments` is None where that cannot be told."""

    transformation: str
    function: str = ""
    file: str | None = None
    line: int | None = None
    arguments: tuple[str, ...] | None = None
    arguments_are_settings: bool = False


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
    settings = all(aval.shape == () and np.dtype(aval.dtype).kind in "biu" for aval in avals)
    where = info.func_filename, info.func_lineno
    return Tracing(info.traced_for, info.func_name, *where, names, bool(avals) and settings)
