"""What JAX is doing just now, and what its equations remember of where they came from."""

from __future__ import annotations

import contextlib
import contextvars
import enum
import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import jax
from jax.extend import core, source_info_util
from jax.extend.core import JaxprEqn

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.conversions import CONVERSIONS
from jaxcrimes._jax_compat.derivatives import DERIVATIVES
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.tracebacks import COLD_CALL, Patch, trace_on_vector
from jaxcrimes._jax_compat.tracers import WRAPPED_VALUES, wrapped_value
from jaxcrimes.source import peek_locals, traceback_frames

Statics = tuple[frozenset[int], frozenset[str]]
PullbackListener = Callable[[Callable[[], Any], Any], None]
_is_ours = contextvars.ContextVar("is_ours", default=False)


class Mode(enum.IntEnum):
    """A transformation, by how much it hides from the code that runs under it."""

    EAGER = 0
    DIFFERENTIATED = 1
    BATCHED = 2
    STAGED = 3


@functools.cache
def _modes() -> dict[type, Mode]:
    """The classes of JAX's traces and tracers have no public names, so each is seen in use."""
    modes: dict[type, Mode] = {}

    def note(mode: Mode, tracer: jax.Array) -> jax.Array:
        modes[type(core.find_top_trace(None))] = modes[type(tracer)] = mode
        return tracer

    def program(x: jax.Array) -> None:
        note(Mode.STAGED, x)
        jax.vmap(functools.partial(note, Mode.BATCHED))(x)
        jax.jvp(functools.partial(note, Mode.DIFFERENTIATED), (x,), (x,))
        jax.vjp(functools.partial(note, Mode.DIFFERENTIATED), x)

    with hooks.muted():
        trace_on_vector(program)
    return modes


def current_mode() -> Mode:
    """The transformation that hides the most from the code that is running."""
    modes, mode, trace = _modes(), Mode.EAGER, core.find_top_trace(None)
    while trace is not None and mode is not Mode.STAGED:
        mode = max(mode, modes.get(type(trace), mode))
        trace = getattr(trace, "parent_trace", None)
    return mode


def mode_of(value: object) -> Mode:
    """The transformation that a tracer belongs to."""
    return _modes().get(type(value), Mode.EAGER)


def starts_trace(code: CodeType) -> bool:
    return code.co_name.startswith("trace_to_jaxpr")


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Run JAX operations of our own, eagerly, without any listener or line tracer hearing them."""
    tracer = sys.gettrace()
    sys.settrace(None)
    outer = _is_ours.set(True)
    try:
        with hooks.muted(), jax.core.eval_context():
            yield
    finally:
        _is_ours.reset(outer)
        sys.settrace(tracer)


def is_unobserved() -> bool:
    return _is_ours.get()


@functools.cache
def _cache_generation() -> Any:
    return jax.make_user_context(None)


def bypassing_caches() -> contextlib.AbstractContextManager[object]:
    """Inside, every jitted function is traced anew. What is cached for outside stays."""
    return _cache_generation()(object())


def _read_statics() -> Statics:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_name != COLD_CALL:
        frame = frame.f_back
    if frame is None:
        return frozenset(), frozenset()
    info = peek_locals(frame)["jit_info"]
    return frozenset(info.static_argnums or ()), frozenset(info.static_argnames or ())


@capability(
    "jit-arguments",
    "`run --deep` does not look inside jitted calls for reused keys, overruns or NaNs.",
)
def JIT_ARGUMENTS() -> Callable[[], Statics]:
    """Gives the static arguments of the jitted function whose cold call is being announced."""
    found = []

    def inner(x: jax.Array, setting: int) -> jax.Array:
        found.append(_read_statics())
        return x

    with hooks.muted():
        trace_on_vector(lambda x: jax.jit(inner, static_argnums=1)(x, 1))
    require(found == [({1}, {"setting"})], "holds a call's static arguments in its frames")
    return _read_statics


def hears_operations() -> bool:
    return hooks.OPERATION_HOOKS.available and JIT_ARGUMENTS.available


def missing_for_deep_runs() -> tuple[str, ...]:
    needed = (
        hooks.OPERATION_HOOKS,
        JIT_ARGUMENTS,
        PULLBACKS,
        ITEM_CALLS,
        WRAPPED_VALUES,
        CONVERSIONS,
        DERIVATIVES,
    )
    return tuple(each.without for each in needed if not each.available)


def undecorated(jitted: object) -> Any:
    """A warm call is announced with the jitted function, and a cold one with the plain one."""
    return getattr(jitted, "__wrapped__", jitted)


def equation_frames(equation: JaxprEqn) -> list[tuple[CodeType, int]]:
    """Code and instruction offset, innermost first, up to the nearest enclosing `jit`."""
    return _frames_of(equation.source_info.traceback)


def current_frames() -> list[tuple[CodeType, int]]:
    """Those that an equation would get now: where JAX replays a jaxpr, the original's."""
    return _frames_of(source_info_util.current().traceback)


def _frames_of(traceback: Any) -> list[tuple[CodeType, int]]:
    return list(zip(*traceback.raw_frames(), strict=True)) if traceback else []


def is_backward(equation: JaxprEqn) -> bool:
    """Whether it belongs to the way back of a gradient, recomputations included."""
    return "transpose(" in str(equation.source_info.name_stack)


def in_backward_pass() -> bool:
    return "transpose(" in str(source_info_util.current_name_stack())


@capability("item-calls", "`.item()` that cuts a gradient is not found by `run --deep`.")
def ITEM_CALLS() -> CodeType:
    """The code behind a tracer's `.item()`, whose first argument is the tracer."""
    found: list[CodeType] = []

    def program(x: jax.Array) -> None:
        try:
            x.item()
        except jax.errors.ConcretizationTypeError as error:
            frames = (frame for frame, _ in traceback_frames(error.__traceback__))
            found.extend(f.f_code for f in frames if "item" in f.f_code.co_name and _first(f) is x)

    with hooks.muted():
        trace_on_vector(program)
    require(found, "has a Python function behind `.item()`")
    return found[-1]


def _first(frame: FrameType) -> Any:
    return peek_locals(frame).get(frame.f_code.co_varnames[0])


def takes_differentiated_float(item_call: FrameType) -> bool:
    value = _first(item_call)
    return mode_of(value) is Mode.DIFFERENTIATED and value.dtype.kind == "f"


def _pullback_patch(owner: type, hear: PullbackListener) -> Patch:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def call(pullback: object, *cotangents: Any, **options: Any) -> Any:
            repeat = functools.partial(original, pullback, *cotangents, **options)
            gradients = repeat()
            hear(repeat, gradients)
            return gradients

        return call

    return Patch(owner, "__call__", wrap)


@capability("pullbacks", "A NaN gradient is found by `run --deep` only under `jax.jit`.")
def PULLBACKS() -> type:
    owner = private("api", "VJP")
    heard: list[None] = []
    with hooks.muted(), _pullback_patch(owner, lambda *call: heard.append(None)).applied():
        trace_on_vector(lambda x: jax.vjp(lambda value: value, x)[1](x))
    require(heard, "runs a backward pass by calling a `VJP`")
    return owner


def hearing_pullbacks(hear: PullbackListener) -> contextlib.AbstractContextManager[None]:
    """After each backward pass, call `hear` with a function that repeats it, and its result."""
    owner = PULLBACKS.get()
    return _pullback_patch(owner, hear).applied() if owner else contextlib.nullcontext()


def real_value(value: Any, lane: int | None = None) -> Any:
    """The array under `grad` and `vmap` tracers, or one lane of it; None if there is none yet."""
    while isinstance(value, jax.core.Tracer):
        axis = getattr(value, "batch_dim", None) if mode_of(value) is Mode.BATCHED else None
        value = wrapped_value(value)
        is_real = isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)
        if isinstance(axis, int) and is_real:
            moved = jax.numpy.moveaxis(value, axis, 0)
            return moved if lane is None else moved[lane]
    return value


def bind(equation: JaxprEqn, values: list[Any]) -> list[Any]:
    """Run one equation that has no body."""
    primitive = equation.primitive
    with equation.ctx.manager:
        result = primitive.bind(*values, **primitive.get_bind_params(equation.params))
    return list(result) if primitive.multiple_results else [result]


def called_body(equation: JaxprEqn) -> AnyJaxpr | None:
    """The jaxpr that the equation merely calls, with the same inputs and outputs; or None."""
    name = equation.primitive.name
    if name in ("jit", "checkpoint", "remat2"):
        return equation.params["jaxpr"]
    is_call = name in ("closed_call", "eval_jaxpr", "custom_jvp_call", "custom_vjp_call")
    return equation.params.get("call_jaxpr") if is_call else None
