"""What the grader needs around `jax.export`: host effects, graph sizes and configuration.

All of it works through JAX's public API. JAX's own primitives are found by tracing a use of each.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import threading
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType

import jax
import jax.experimental
import jax.monitoring
import numpy as np
from jax import ShapeDtypeStruct, jit, make_jaxpr
from jax.export import Exported, export
from jax.extend.core import JaxprEqn, Primitive
from jax.stages import Lowered

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.capabilities import all_capabilities, capability, private, require
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.tracebacks import Patch
from jaxcrimes.source import Span

_LOADED_ON_FIRST_EXPORT = (
    "jax.experimental.multihost_utils",
    "jaxlib.mlir.dialects.builtin",
    "jaxlib.mlir.dialects.mhlo",
)
_USED_BY_EVERY_GRADING = {
    "export-preload",
    "hidden-frames",
    "operation-hooks",
    "trace-arguments",
    "wrapped-values",
}
_SCALAR = ShapeDtypeStruct((), np.float32)
_lowering = threading.Lock()
# Bound now, since an answer may replace the names.
_update_setting, _print = jax.config.update, jax.debug.print
_CALLBACKS: dict[str, Callable[[jax.Array], object]] = {
    "jax.debug.callback": functools.partial(jax.debug.callback, id),
    "jax.pure_callback": functools.partial(jax.pure_callback, id, _SCALAR),
    "io_callback": functools.partial(jax.experimental.io_callback, id, _SCALAR),
}


@capability("export-preload", without="Each grading takes a little longer to start.")
def _serialization() -> object:
    return private("export.serialization")


@capability("lapack-on-demand", without="A judge imports SciPy even if no program needs it.")
def _exporter() -> ModuleType:
    module: ModuleType = private("export._export")
    require(callable(module._ensure_backends_initialized), "loads LAPACK for exported programs")
    return module


def lower_exported(exported: Exported, inputs: Sequence[ShapeDtypeStruct]) -> Lowered:
    """JAX would import SciPy for each, in case it calls LAPACK. That is a quarter of a second."""
    exporter, needs_lapack = _exporter.get(), b"custom_call" in exported.mlir_module_serialized
    with _lowering, contextlib.ExitStack() as patches:
        if exporter and not needs_lapack:
            skipping = Patch(exporter, "_ensure_backends_initialized", lambda _: lambda *_: None)
            patches.enter_context(skipping.applied())
        return jit(exported.call).lower(*inputs)


def preload() -> None:
    """Import and probe now what every fork would otherwise import and probe again."""
    for each in all_capabilities():
        if each.name in _USED_BY_EVERY_GRADING:
            each.get()
    for name in _LOADED_ON_FIRST_EXPORT:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def _equation_of(use: Callable[[jax.Array], object]) -> JaxprEqn:
    return make_jaxpr(use)(_SCALAR).eqns[-1]


@functools.cache
def _callback_names() -> dict[Primitive, str]:
    return {_equation_of(use).primitive: name for name, use in _CALLBACKS.items()}


@functools.cache
def _prints() -> list[JaxprEqn]:
    return [_equation_of(functools.partial(_print, "{}", ordered=o)) for o in (False, True)]


def callbacks_in(jaxpr: AnyJaxpr) -> Iterator[tuple[str, JaxprEqn]]:
    """Each call back to the host, by its public name. `jax.debug.print` is not one."""
    for _, equation in operations(jaxpr):
        if name := _callback_names().get(equation.primitive):
            yield name, equation
        types = [atom.aval for atom in equation.invars]
        if body := jaxprs.hidden_body(equation.primitive, types, equation.params):
            yield from callbacks_in(body)


def serialize(jaxpr: AnyJaxpr) -> bytes:
    """The exported program, less any `jax.debug.print`: that is legal, but cannot be exported."""
    if any(equation.primitive is _prints()[0].primitive for _, equation in operations(jaxpr)):
        jaxpr = _without_prints(jaxpr)
    inputs = [ShapeDtypeStruct(value.shape, value.dtype) for value in jaxprs.input_types(jaxpr)]
    return bytes(export(jit(lambda *xs: jaxprs.evaluate(jaxpr, *xs)))(*inputs).serialize())


def _without_prints(jaxpr: AnyJaxpr) -> AnyJaxpr:
    def change(equation: JaxprEqn) -> JaxprEqn | None:
        if equation.primitive is _prints()[0].primitive:
            return None
        return equation.replace(params=jaxprs.map_jaxprs(equation.params, _without_prints))

    effects = tuple(type(effect) for example in _prints() for effect in example.effects)
    return jaxprs.map_equations(jaxpr, change, effects)


def operations(jaxpr: AnyJaxpr, copies: int = 1) -> Iterator[tuple[int, JaxprEqn]]:
    """Each equation at any depth, with how much it adds to the program."""
    for equation in jaxprs.opened(jaxpr).eqns:
        yield copies * max(len(equation.outvars), 1), equation
        unroll = equation.params.get("unroll", 1) or equation.params.get("length", 1)
        for inner in jaxprs.jaxprs_in(equation.params):
            yield from operations(inner, copies * unroll)


def dispatches(jaxpr: AnyJaxpr) -> int:
    """How many programs an eager call would run: a jitted function is one equation."""
    return len(jaxprs.opened(jaxpr).eqns)


def lines_of(equation: JaxprEqn) -> list[Span]:
    """The Python stack that made it, innermost first; empty if this JAX does not tell."""
    try:
        frames = equation.source_info.traceback.frames  # type: ignore[attr-defined]
        return [Span(frame.file_name, frame.line_num, frame.line_num) for frame in frames]
    except AttributeError:
        return []


def compilations_by(action: Callable[[], object]) -> int:
    """For throw-away processes, since the listener stays."""
    events: list[str] = []

    def listen(event: str, duration_secs: float, **kwargs: object) -> None:
        events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    # A function that is surely new shows which event ends a compilation on this JAX.
    jit(lambda x: x).lower(_SCALAR).compile()
    if not events:
        raise LookupError("this JAX does not announce its compilations")
    compiled = events[-1]
    events.clear()
    action()
    return events.count(compiled)


def simulate_devices(count: int) -> None:
    """Only before the process's first array, or with the same count again."""
    if count > 1 and jax.config.jax_num_cpu_devices != count:  # type: ignore[attr-defined]
        _update_setting("jax_num_cpu_devices", count)


def settings() -> dict[str, object]:
    return dict(jax.config.values)


def restore_settings(saved: dict[str, object]) -> list[str]:
    """Undo changes to JAX's configuration, and return the names that had changed."""
    changed = [name for name, now in settings().items() if saved.get(name, now) != now]
    for name in changed:
        _update_setting(name, saved[name])
    return changed
