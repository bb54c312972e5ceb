"""Hear JAX's operations as they happen, without changing what they do or what is compiled.

Any number of listeners may be added. Each hears the thread that added it. JAX is patched while
there is at least one listener in the process, and is restored when the last one leaves.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

import jax
from jax.extend.core import ClosedJaxpr, Primitive

from jaxcrimes._jax_compat import tracebacks
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.tracebacks import Patch


class Listener:
    """Override the events you want. `caller` is the frame that made the call.

    A listener must not keep the frame or the values, and hears the JAX calls it makes itself.
    What it raises never reaches the program, and goes to `on_fault`.
    """

    fault: str | None = None
    # If not, it is spared what the first listener calls a mere repeat, by returning True.
    needs_repeats = True

    def on_primitive(
        self, caller: FrameType, primitive: Primitive, args: tuple, params: dict, result: Any
    ) -> bool | None:
        """A primitive was bound, eagerly or under a trace; JAX's own nested binds included."""
        return None

    def on_jit_call(
        self,
        caller: FrameType,
        function: Callable,
        args: tuple,
        kwargs: dict,
        result: Any,
        jaxpr: ClosedJaxpr | None,
    ) -> bool | None:
        """A jitted function returned, as most of `jax.numpy` is. A warm call has no `jaxpr`."""
        return None

    def before_donation(self, arrays: list[Any]) -> None:
        """A jitted function's first call is about to donate these."""

    def on_fault(self, error: Exception) -> None:
        """Keep the first fault in `fault`, and own up to it. An override must report it too."""
        if self.fault is None:
            self.fault = repr(error)
            print(
                f"jaxcrimes failed to watch a JAX call: {self.fault}. {OUR_FAULT}", file=sys.stderr
            )


OUR_FAULT = "The fault is in jaxcrimes, not in your program."


class Role(enum.Enum):
    """What a library file on the stack says about an operation that happens below it."""

    FORWARDS = enum.auto()  # hands its arguments on and its result back
    DISPATCHES = enum.auto()  # forwards too, but below `COLD_CALL` all is part of one jit call
    IMPLEMENTS = enum.auto()  # the operation is a part of one that is heard as a whole
    TRANSFORMS = enum.auto()  # the operation may see batched or differentiated values
    JAX = enum.auto()
    LIBRARY = enum.auto()


_MODULE_ROLES = {
    "core": Role.FORWARDS,
    "traceback_util": Role.FORWARDS,
    "numpy.array_methods": Role.FORWARDS,
    "numpy.reductions": Role.FORWARDS,
    "numpy.ufunc_api": Role.FORWARDS,
    "pjit": Role.DISPATCHES,
    "dispatch": Role.IMPLEMENTS,
    "interpreters.partial_eval": Role.IMPLEMENTS,
    "interpreters.batching": Role.TRANSFORMS,
    "interpreters.ad": Role.TRANSFORMS,
}


class _Hooks(NamedTuple):
    patches: list[Patch]
    # JAX's setting for what runs after a warm call, and its value in a thread that has set none.
    post_hook: Any
    unset: object
    roles: dict[str, Role]


class _Audience:
    """One thread's listeners, and the hook that JAX itself wants after that thread's calls."""

    def __init__(self) -> None:
        self.listeners: tuple[Listener, ...] = ()
        self.jax_hook: Any = None

    def take_post_hook(self, hooks: _Hooks) -> None:
        global_hook, unset = hooks.post_hook.get_global, hooks.unset

        # The defaults keep a JAX that passes other arguments from raising in the user's program.
        def after_warm_call(
            function: Any = None, args: Any = (), kwargs: Any = None, result: Any = None, *more: Any
        ) -> None:
            jax_hook = global_hook() if self.jax_hook is unset else self.jax_hook
            if jax_hook is not None:
                jax_hook(function, args, kwargs, result, *more)
            caller, is_repeat = sys._getframe(1), None
            for listener in self.listeners:
                try:
                    if not is_repeat or listener.needs_repeats:
                        is_repeat = listener.on_jit_call(
                            caller, function, args, kwargs, result, None
                        )
                except Exception as error:
                    listener.on_fault(error)

        self.jax_hook = hooks.post_hook.swap_local(after_warm_call)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.audience = _Audience()


class _PostHookShim:
    """Stands in for JAX's post-hook setting, which every `debug_nans` block would clear."""

    def __init__(self, setting: Any) -> None:
        self._setting = setting

    def __getattr__(self, name: str) -> Any:
        return getattr(self._setting, name)

    def set_local(self, hook: Callable | None) -> None:
        if _thread.audience.listeners:
            _thread.audience.jax_hook = hook
        else:
            self._setting.set_local(hook)


def _wrap_bind(original: Callable) -> Callable:
    @functools.wraps(original)
    def bind(primitive: Primitive, /, *args: Any, **params: Any) -> Any:
        result = original(primitive, *args, **params)
        caller, is_repeat = sys._getframe(1), None
        for listener in _thread.audience.listeners:
            try:
                if not is_repeat or listener.needs_repeats:
                    is_repeat = listener.on_primitive(caller, primitive, args, params, result)
            except Exception as error:
                listener.on_fault(error)
        return result

    return bind


def _wrap_cold_call(original: Callable) -> Callable:
    @functools.wraps(original)
    def run_python_pjit(*arguments: Any, **keywords: Any) -> Any:
        for listener in _thread.audience.listeners:
            try:
                traced, leaves, *_ = arguments
                if any(donated := traced.params["donated_invars"]):
                    listener.before_donation(list(itertools.compress(leaves, donated)))
            except Exception as error:
                listener.on_fault(error)
        outcome = original(*arguments, **keywords)
        for listener in _thread.audience.listeners:
            try:
                traced, _, function, args, kwargs = arguments
                caller, jaxpr = sys._getframe(2), traced.params["jaxpr"]
                listener.on_jit_call(caller, function, args, kwargs, outcome[0], jaxpr)
            except Exception as error:
                listener.on_fault(error)
        return outcome

    return run_python_pjit


_thread = _PerThread()
_lock = threading.RLock()
_audiences: dict[Listener, _Audience] = {}
_installed = contextlib.ExitStack()


@capability(
    "operation-hooks",
    "The shape tracker has no history and finds origins in the source alone, and silent crimes "
    "that show only while operations run are missed.",
)
def OPERATION_HOOKS() -> _Hooks:
    api = private("api")
    patches = [
        Patch(Primitive, "bind", _wrap_bind),
        Patch(private("pjit"), "_run_python_pjit", _wrap_cold_call),
        Patch(api, "_post_hook_state", _PostHookShim),
    ]
    roles = {private(module).__file__: role for module, role in _MODULE_ROLES.items()}
    roles[__file__] = Role.IMPLEMENTS
    hooks = _Hooks(patches, api._post_hook_state, api.config_ext.unset, roles)
    _try_out(hooks)
    tracebacks.hide_from_tracebacks(__file__)
    return hooks


def _try_out(hooks: _Hooks) -> None:
    """A warm call would start the backend, so its hook is only set, and read back."""
    heard: list[tuple] = []

    class Probe(Listener):
        def on_primitive(self, caller: FrameType, primitive: Primitive, *details: Any) -> None:  # type: ignore[override]
            heard.append((primitive.name,))

        def on_jit_call(self, caller: FrameType, *call: Any) -> None:  # type: ignore[override]
            function, args, _, result, jaxpr = call
            runner = sys._getframe(2).f_code.co_name
            heard.append((runner, *map(id, (function, *args, result)), len(jaxpr.eqns)))

        def on_fault(self, error: Exception) -> None:
            self.fault = repr(error)

    def inner(x: jax.Array) -> jax.Array:
        return jax.lax.neg(x)

    def program(x: jax.Array) -> None:
        result = jax.jit(inner)(x)
        require(("neg",) in heard, "binds primitives through `Primitive.bind`")
        call = (tracebacks.COLD_CALL, *map(id, (inner, x, result)), 1)
        require(heard[-1] == call and not probe.fault, "announces a first call of `jit`")

    audience, probe = _thread.audience, Probe()
    with contextlib.ExitStack() as undo:
        for patch in hooks.patches:
            undo.enter_context(patch.applied())
        undo.callback(setattr, audience, "listeners", audience.listeners)
        audience.listeners = (probe,)
        set_local = hooks.post_hook.set_local
        audience.take_post_hook(hooks)
        undo.callback(set_local, audience.jax_hook)
        ours = hooks.post_hook.value
        with jax.debug_nans(True):
            is_chained = callable(audience.jax_hook) and hooks.post_hook.value is ours
        require(is_chained, "checks warm calls for NaNs through a post-hook")
        tracebacks.trace_on_vector(program)


def role_of(filename: str) -> Role:
    """The role of a file that is not the user's."""
    hooks = OPERATION_HOOKS.get()
    otherwise = Role.JAX if tracebacks.is_jax_file(filename) else Role.LIBRARY
    return hooks.roles.get(filename, otherwise) if hooks else otherwise


def add_listener(listener: Listener, is_first: bool = False) -> bool:
    """Start telling `listener` about this thread. False if this JAX lets it hear nothing.

    Either way `tracebacks.unfiltered_entries` has JAX's frames, if it can, until it is removed.
    """
    hooks, hidden_frames = OPERATION_HOOKS.get(), tracebacks.HIDDEN_FRAMES.get()
    with _lock:
        if not _audiences:
            for patch in [*(hooks.patches if hooks else ()), *(hidden_frames or ())]:
                _installed.enter_context(patch.applied())
        audience = _audiences[listener] = _thread.audience
        if hooks and not audience.listeners:
            audience.take_post_hook(hooks)
        others = audience.listeners
        audience.listeners = (listener, *others) if is_first else (*others, listener)
        tracebacks.watched.is_on = True
    return hooks is not None


def remove_listener(listener: Listener) -> None:
    """Undo `add_listener`; listeners may leave in any order."""
    with _lock:
        if (audience := _audiences.pop(listener, None)) is None:
            return
        audience.listeners = tuple(other for other in audience.listeners if other is not listener)
        if not audience.listeners and audience is _thread.audience:
            tracebacks.watched.is_on = False
            if hooks := OPERATION_HOOKS.get():
                hooks.post_hook.set_local(audience.jax_hook)
        if not _audiences:
            _installed.close()


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """Keep this thread's operations from its listeners."""
    audience = _thread.audience
    listeners = audience.listeners
    # One that ignores everything stands in, so that the post-hook is still ours.
    audience.listeners = (Listener(),) if listeners else ()
    try:
        yield
    finally:
        audience.listeners = listeners
