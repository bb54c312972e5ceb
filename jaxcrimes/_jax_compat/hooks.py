"""Hear JAX's operations as they happen, without changing what they do or what is compiled.

Any number of listeners may be added. Each hears the thread that added it. JAX is patched while
there is at least one listener in the process, and is restored when the last one leaves.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from jaxcrimes._jax_compat import tracebacks
from jaxcrimes._jax_compat.tracers import private


class Listener:
    """Override the events you want. `caller` is the frame that made the call.

    An exception in a listener never reaches the program: its description is left in `fault`.
    A listener must not keep the frame or the values, and hears the JAX calls it makes itself.
    """

    fault: str | None = None

    def on_primitive(
        self, caller: FrameType, primitive: Any, args: tuple, params: dict, result: Any
    ) -> None:
        """A primitive was bound, eagerly or under a trace; JAX's own nested binds included."""

    def on_jit_call(
        self, caller: FrameType, function: Any, args: tuple, kwargs: dict, result: Any, jaxpr: Any
    ) -> None:
        """A jitted function returned, as most of `jax.numpy` is. A warm call has no `jaxpr`."""


class _Audience:
    """One thread's listeners, and the hook that JAX itself wants after that thread's calls."""

    def __init__(self) -> None:
        self.listeners: tuple[Listener, ...] = ()
        self.jax_hook: Any = None

    def after_warm_call(self, function: Any, args: tuple, kwargs: dict, result: Any) -> None:
        jax_hook = _post_hook.get_global() if self.jax_hook is _UNSET else self.jax_hook
        if jax_hook is not None:
            jax_hook(function, args, kwargs, result)
        for listener in self.listeners:
            try:
                listener.on_jit_call(sys._getframe(1), function, args, kwargs, result, None)
            except Exception as error:
                listener.fault = repr(error)

    def after_cold_call(self, caller: Any, arguments: tuple, outcome: tuple) -> None:
        for listener in self.listeners:
            try:
                traced, _, function, args, kwargs = arguments
                jaxpr = traced.params["jaxpr"]
                listener.on_jit_call(caller, function, args, kwargs, outcome[0], jaxpr)
            except Exception as error:
                listener.fault = repr(error)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.audience = _Audience()


class _PostHookShim:
    """Stands in for JAX's post-hook setting, which every `debug_nans` block would clear."""

    def __init__(self, setting: Any) -> None:
        self._setting = setting

    def __getattr__(self, name: str) -> Any:
        return getattr(self._setting, name)

    def set_local(self, hook: Any) -> None:
        if _thread.audience.listeners:
            _thread.audience.jax_hook = hook
        else:
            self._setting.set_local(hook)


def _wrap_bind(original: Callable) -> Callable:
    @functools.wraps(original)
    def bind(primitive: Any, /, *args: Any, **params: Any) -> Any:
        result = original(primitive, *args, **params)
        for listener in _thread.audience.listeners:
            try:
                listener.on_primitive(sys._getframe(1), primitive, args, params, result)
            except Exception as error:
                listener.fault = repr(error)
        return result

    return bind


def _wrap_cold_call(original: Callable) -> Callable:
    @functools.wraps(original)
    def run_python_pjit(*arguments: Any, **keywords: Any) -> Any:
        outcome = original(*arguments, **keywords)
        _thread.audience.after_cold_call(sys._getframe(1).f_back, arguments, outcome)
        return outcome

    return run_python_pjit


def _wrap_filter(original: Callable) -> Callable:
    @functools.wraps(original)
    def filter_traceback(traceback: Any) -> Any:
        filtered = original(traceback)
        if _thread.audience.listeners and (error := sys.exception()) is not None:
            tracebacks.remember_unfiltered(error, traceback, filtered)
        return filtered

    return filter_traceback


# Where each hook lives: the object that owns it, its name there, and what replaces it.
_PATCHES: tuple[tuple[str, str, Callable[[Any], Any]], ...] = (
    ("core.Primitive", "bind", _wrap_bind),
    ("pjit", "_run_python_pjit", _wrap_cold_call),
    ("api", "_post_hook_state", _PostHookShim),
    ("traceback_util", "filter_traceback", _wrap_filter),
)
_UNSET = private("api.config_ext.unset")
_post_hook = private("api._post_hook_state")
_thread = _PerThread()
_lock = threading.RLock()
_audiences: dict[Listener, _Audience] = {}
_installed: list[tuple[Any, str, Any, Any]] = []


def missing_hooks() -> list[str]:
    """The private names that this JAX lacks. With any missing, listeners hear nothing."""
    needed = [f"{owner}.{name}" for owner, name, _ in _PATCHES]
    needed += [f"api._post_hook_state.{name}" for name in ("get_global", "swap_local", "set_local")]
    needed += ["api.config_ext.unset"]
    absent = [path for path in needed if private(path) is None]
    return [f"jax._src.{path}" for path in absent if path.rpartition(".")[0] not in absent]


def add_listener(listener: Listener) -> list[str]:
    """Start telling `listener` about this thread. Returns `missing_hooks()`."""
    with _lock:
        if missing := missing_hooks():
            return missing
        if not _audiences:
            _install()
        audience = _audiences[listener] = _thread.audience
        if not audience.listeners:
            audience.jax_hook = _post_hook.swap_local(audience.after_warm_call)
        audience.listeners += (listener,)
    return []


def remove_listener(listener: Listener) -> None:
    """Undo `add_listener`; listeners may leave in any order."""
    with _lock:
        if (audience := _audiences.pop(listener, None)) is None:
            return
        audience.listeners = tuple(other for other in audience.listeners if other is not listener)
        if not audience.listeners and audience is _thread.audience:
            _post_hook.set_local(audience.jax_hook)
        if not _audiences:
            _uninstall()


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """Keep this thread's operations from its listeners."""
    audience = _thread.audience
    # One that ignores everything stands in, so that the post-hook is still ours.
    listeners, audience.listeners = audience.listeners, (Listener(),)
    try:
        yield
    finally:
        audience.listeners = listeners


def _install() -> None:
    _hide_this_file()
    for path, name, wrap in _PATCHES:
        owner = private(path)
        original = getattr(owner, name)
        replacement = wrap(original)
        setattr(owner, name, replacement)
        _installed.append((owner, name, original, replacement))


def _uninstall() -> None:
    while _installed:
        owner, name, original, replacement = _installed.pop()
        # Somebody who patched over us still calls our wrapper, which now only passes calls on.
        if getattr(owner, name, None) is replacement:
            setattr(owner, name, original)


@functools.cache
def _hide_this_file() -> None:
    """Keep JAX from taking the wrappers for user code in its messages and tracebacks."""
    for module in ("source_info_util", "traceback_util"):
        if (register := private(f"{module}.register_exclusion")) is not None:
            register(__file__)
