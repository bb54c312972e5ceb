"""A tracer's past: where it was made, why it is traced, and whether its trace is over."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax
from jax.core import Tracer

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, require
from jaxcrimes._jax_compat.observing import Mode, mode_of
from jaxcrimes._jax_compat.tracebacks import COLD_CALL, is_jax_file, trace_on_vector
from jaxcrimes._jax_compat.tracers import wrapped_value
from jaxcrimes.source import peek_locals

# JAX's functions that refuse a tracer tend to call it by one of these names.
_REFUSED_NAMES = ("tracer", "self", "arg", "val", "x", "t", "shape", "idx", "index")
_BEGIN_TRACES = ("trace_to_", "_batch_inner", "batch_subtrace", "jvp_subtrace", "linearize")
FileAndLine = tuple[str, int]


@dataclass(frozen=True)
class Tracing:
    """Why a value is traced. `arguments` are JAX's names for those that it is computed from."""

    transformation: str
    function: str = ""
    arguments: tuple[str, ...] = ()
    variables: tuple[Any, ...] = ()

    @property
    def arguments_are_settings(self) -> bool:
        return all(v.aval.shape == () and is_countable(v.aval.dtype) for v in self.variables)

    def is_argument(self, value: object) -> bool:
        staged = (layer for layer in _layers(value) if mode_of(layer) is Mode.STAGED)
        return any(layer.val is variable for layer in staged for variable in self.variables)


@capability(
    "tracer-history",
    "A finding does not say which argument made a value traced, or where a leaked tracer was made.",
)
def TRACER_HISTORY() -> bool:
    def program(probed: jax.Array) -> None:
        made = jax.lax.neg(probed)
        tracing = _staged_for(made)
        require(tracing.arguments == ("probed",), "knows the arguments behind a tracer")
        require(tracing.is_argument(probed), "keeps a tracer's variable in `.val`")
        require(__file__ in dict(_made_at(made)), "remembers where a tracer was made")
        require(_is_held(made, list(_callers(None))), "holds a running trace in its frames")

    with hooks.muted():
        trace_on_vector(program)
    return True


def is_countable(dtype: object) -> bool:
    """An integer or a boolean. A random key's dtype has no kind."""
    return getattr(dtype, "kind", None) in ("b", "i", "u")


def refused_tracers(inner_frames: list[FrameType]) -> list[Tracer]:
    """The tracers in JAX's frames below the user's line, the likeliest to be refused first."""
    found: list[Tracer] = []
    for frame in reversed(inner_frames):
        if is_jax_file(frame.f_code.co_filename):
            variables = peek_locals(frame)
            for name in sorted(variables, key=lambda name: name not in _REFUSED_NAMES):
                value = variables[name]
                items = value if type(value) in (tuple, list) else (value,)
                found += [item for item in items if isinstance(item, Tracer)]
    return found


def has_escaped(tracer: Tracer, outer: list[FrameType], inner: list[FrameType]) -> bool:
    """Whether its trace was over before an error, given the error's unfiltered frames."""
    # A transformation that the failing line itself began is running too.
    begun = [frame for frame in inner if frame.f_code.co_name.startswith(_BEGIN_TRACES)]
    running = [*outer, *_callers(outer[0]), *begun]
    if TRACER_HISTORY.available:
        return not _is_held(tracer, running)
    return not any(is_jax_file(frame.f_code.co_filename) for frame in running)


def _is_held(tracer: Any, frames: Sequence[FrameType]) -> bool:
    held = (peek_locals(frame) for frame in frames if is_jax_file(frame.f_code.co_filename))
    return any(value is tracer._trace for variables in held for value in variables.values())


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    frame = frame or sys._getframe()
    while (frame := frame.f_back) is not None:
        yield frame


def captured_tracers(inner_frames: list[FrameType]) -> list[Tracer]:
    """The tracers that a jitted function closed over, given the frames of its failed call."""
    calls = (frame for frame in inner_frames if frame.f_code.co_name == COLD_CALL)
    constants = (getattr(peek_locals(frame).get("p"), "consts", ()) for frame in calls)
    return [value for values in constants for value in values if isinstance(value, Tracer)]


def _layers(tracer: object) -> list[Any]:
    layers = []
    while isinstance(tracer, Tracer):
        layers.append(tracer)
        tracer = wrapped_value(tracer)
    return layers


def creation_stack(tracer: object) -> list[FileAndLine]:
    """The file and line of each frame when it was made, innermost first; empty if unknown."""
    return _made_at(tracer) if TRACER_HISTORY.available else []


def _made_at(tracer: object) -> list[FileAndLine]:
    for layer in _layers(tracer):
        for name in ("_line_info", "source_info"):
            with contextlib.suppress(AttributeError):
                frames = object.__getattribute__(layer, name).traceback.frames
                return [(frame.file_name, frame.line_num) for frame in frames]
    return []


def takes_gradient(frames: list[FrameType]) -> bool:
    """Whether one of these frames is inside `jax.vjp`, as `grad` is. Hidden frames tell nothing."""
    return any(
        is_jax_file(f.f_code.co_filename) and f.f_code.co_name.endswith("vjp") for f in frames
    )


def why_traced(tracer: Tracer) -> Tracing | None:
    layers = _layers(tracer)
    if any(mode_of(layer) is Mode.BATCHED for layer in layers):
        return Tracing("vmap")
    if not TRACER_HISTORY.available:
        return None
    if mode_of(layers[-1]) is not Mode.STAGED:
        return Tracing("grad")
    # A trace that JAX began for its own ends has no names for its arguments.
    with contextlib.suppress(AttributeError, TypeError, IndexError, ValueError):
        return _staged_for(layers[-1])
    return None


def _staged_for(staged: Any) -> Tracing:
    info, frame = staged._debug_info, staged._trace.frame
    positions, _ = frame.find_progenitors(staged)
    names = tuple(info.arg_names[position] for position in positions)
    variables = tuple(frame.invars[position] for position in positions)
    return Tracing(info.traced_for, info.func_name, names, variables)
