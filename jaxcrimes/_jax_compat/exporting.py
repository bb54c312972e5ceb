"""What the grader needs around `jax.export`: host effects, graph sizes and configuration."""

from __future__ import annotations

import contextlib
import importlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.extend.core
import jax.monitoring
from jax._src import callback, debugging

from jaxcrimes._jax_compat import hooks

_LOADED_ON_FIRST_EXPORT = (
    "jax._src.export.serialization",
    "jax.experimental.multihost_utils",
    "jaxlib.mlir.dialects.builtin",
    "jaxlib.mlir.dialects.mhlo",
)
_CALLBACKS = {
    "jax.debug.callback": debugging.debug_callback_p,
    "jax.pure_callback": callback.pure_callback_p,
    "io_callback": callback.io_callback_p,
}
_update_setting = jax.config.update


def preload() -> None:
    """Import now what every fork would otherwise import again."""
    for name in _LOADED_ON_FIRST_EXPORT:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


@contextlib.contextmanager
def _binding(primitive: Any, bind: Callable[..., Any]) -> Iterator[None]:
    # Replacing `bind` also reaches jitted helpers and names taken with `from ... import`.
    primitive.bind = bind
    try:
        yield
    finally:
        del primitive.bind


@contextlib.contextmanager
def debug_prints_muted() -> Iterator[None]:
    """Leave `jax.debug.print`, which is legal but cannot be exported, out of traces."""
    muted: list[None] = []

    def drop(*args: Any, **params: Any) -> list[Any]:
        muted.append(None)
        return []

    try:
        with _binding(debugging.debug_print_p, drop):
            yield
    finally:
        if muted:
            jax.clear_caches()


@contextlib.contextmanager
def hearing_callbacks(hear: Callable[[str], None]) -> Iterator[None]:
    """Call `hear` with the public name of each host callback, as it is bound."""

    def announcing(name: str, primitive: Any) -> Callable[..., Any]:
        def bind(*args: Any, **params: Any) -> Any:
            hear(name)
            return type(primitive).bind(primitive, *args, **params)

        return bind

    with contextlib.ExitStack() as stack:
        for name, primitive in _CALLBACKS.items():
            stack.enter_context(_binding(primitive, announcing(name, primitive)))
        yield


def operations(jaxpr: Any, copies: int = 1) -> Iterator[tuple[int, list[tuple[str, int]]]]:
    """For each equation at any depth: how much it adds to the program, and its Python stack."""
    for equation in getattr(jaxpr, "jaxpr", jaxpr).eqns:
        traceback = equation.source_info.traceback
        stack = (
            [(frame.file_name, frame.line_num) for frame in traceback.frames] if traceback else []
        )
        yield copies * max(len(equation.outvars), 1), stack
        unroll = equation.params.get("unroll", 1) or equation.params.get("length", 1)
        for inner in jax.extend.core.jaxprs_in_params(equation.params):
            yield from operations(inner, copies * unroll)


def keep_compilations_in(folder: str) -> None:
    """Even the smallest: an eager call compiles each of its operations, at 30 ms apiece."""
    _update_setting("jax_compilation_cache_dir", folder)
    _update_setting("jax_persistent_cache_min_compile_time_secs", 0.0)
    _update_setting("jax_persistent_cache_min_entry_size_bytes", -1)
    # Another worker may be in the middle of writing an entry, which is then compiled again.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def settings() -> dict[str, Any]:
    return dict(jax.config.values)


def restore_settings(saved: dict[str, Any]) -> list[str]:
    """Undo changes to JAX's configuration, and return the names that had changed."""
    changed = [name for name, now in settings().items() if saved.get(name, now) != now]
    for name in changed:
        _update_setting(name, saved[name])
    return changed


class _Work(hooks.Listener):
    compilations = 0
    dispatches = 0

    def on_jit_call(self, *details: Any) -> None:
        self.dispatches += 1

    def on_duration(self, event: str, duration_secs: float, **kwargs: Any) -> None:
        self.compilations += event.endswith("/backend_compile_duration")


@contextlib.contextmanager
def counting_work() -> Iterator[_Work]:
    """Counts the programs that are compiled, and those that are run, inside the block."""
    work = _Work()
    hooks.add_listener(work)
    jax.monitoring.register_event_duration_secs_listener(work.on_duration)
    try:
        yield work
    finally:
        jax.monitoring.unregister_event_duration_listener(work.on_duration)
        hooks.remove_listener(work)
