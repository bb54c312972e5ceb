"""Crime 1: a tracer outlived its trace. The line that raises is not the line to change."""

from __future__ import annotations

import dataclasses
from types import FrameType
from typing import Any

from jax import errors

from jaxcrimes._jax_compat.tracer_history import (
    BEGIN_TRACES,
    captured_tracers,
    creation_stack,
    has_escaped,
)
from jaxcrimes.diagnosis._state_changes import RETURN_IT
from jaxcrimes.diagnosis.loud._scene import Scene
from jaxcrimes.diagnosis.loud._stores import storing_statement
from jaxcrimes.records import Finding, Origin
from jaxcrimes.source import Span, is_user_file


def rule(scene: Scene) -> Finding | None:
    if type(scene.error).__name__ in ("TraceContextError", "JaxTransformError"):
        return scene.finding(
            "side-effects",
            "This changes a Flax object that was made outside the transformation around it.",
            "Pass the object in as an argument, and use Flax's own `jit`, `vmap` or `scan`.",
        )
    tracer = _escaped_tracer(scene)
    if tracer is None and not isinstance(scene.error, errors.UnexpectedTracerError):
        return None
    made = [place for place in creation_stack(tracer) if is_user_file(place[0])]
    store = storing_statement(tracer, made, [*scene.outer_frames, scene.frame])
    origins = [Origin(scene.span.file, scene.span.line, "the dead tracer is used here")]
    origins += [Origin(file, line, "it was made here") for file, line in made[:1]]
    ending = "A tracer is a placeholder that means nothing once tracing ends."
    if store:
        span, message = store.span, f"This stores a tracer in {store.holder}. {ending}"
    elif made:
        span = Span(made[0][0], made[0][1], made[0][1])
        message = f"The tracer made here was kept outside the traced function. {ending}"
    else:
        span, message = scene.span, f"This uses a tracer that escaped from its trace. {ending}"
    finding = Finding.at(span, "side-effects", message, RETURN_IT)
    return dataclasses.replace(
        finding,
        exception=type(scene.error).__name__,
        origins=tuple(o for o in origins if (o.file, o.line) != (span.file, span.line)),
    )


def _escaped_tracer(scene: Scene) -> Any:
    is_unexpected = isinstance(scene.error, errors.UnexpectedTracerError)
    # Without JAX's frames there is no telling which traces were running.
    if not is_unexpected and (scene.is_filtered or not (scene.demand or "Tracer" in scene.text)):
        return None
    suspects = [] if scene.tracer is None else [scene.tracer]
    if is_unexpected or not scene.demand:
        suspects += [*captured_tracers(scene.inner_frames), *scene.refused]
    running = [*scene.outer_frames, *_callers(scene.outer_frames[:1] or [scene.frame])]
    # A transformation that the failing line itself began is running too.
    running += [
        frame for frame in scene.inner_frames if frame.f_code.co_name.startswith(BEGIN_TRACES)
    ]
    return next((tracer for tracer in suspects if has_escaped(tracer, running)), None)


def _callers(frames: list[FrameType]) -> list[FrameType]:
    found, frame = [], frames[0].f_back
    while frame is not None:
        found.append(frame)
        frame = frame.f_back
    return found
