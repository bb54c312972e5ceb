"""Hear a derivative being taken, and write down what the function does while it runs.

A gradient's own program has lost the operations that have no derivative, and tracing the function
again would repeat its Python. So the operations are noted as JAX's trace receives them.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend import core, linear_util, source_info_util
from jax.interpreters.ad import Zero

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, from_equations
from jaxcrimes._jax_compat.tracebacks import Patch, trace_on_vector
from jaxcrimes.source import is_user_file, peek_locals

# Stands in a recording for Python taking a value's numbers, as an `if` or `.item()` does.
PYTHON_READ = core.Primitive("python_read")
_SAME_VALUE = core.Primitive("copy")
_OTHER_CALL = core.Primitive("other_call")
_ASKERS = {"value_and_grad_f": False, "jacfun": True}


@dataclass(frozen=True)
class Request:
    """A call of `grad`, `value_and_grad` or a Jacobian. `positions` are its `argnums`."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    positions: tuple[int, ...]
    is_jacobian: bool


class Recording(NamedTuple):
    """A jaxpr to read and not to run. Its inputs are the leaves that are differentiated.

    Its first `result_count` outputs are differentiated, and the rest are auxiliary.
    """

    jaxpr: AnyJaxpr
    result_count: int


class Hearer:
    """Override what you want to hear. What a method raises goes to `on_fault`."""

    def on_request(self, request: Request) -> Callable[[Recording], None] | None:
        """Return what is to get the recording, or None for no recording."""

    def on_rule(self, rule: str, function: object, is_passed: tuple[bool, ...]) -> None:
        """A custom rule of the user's has run, and passed a gradient to these of its inputs."""

    def on_fault(self, error: Exception) -> None:
        raise error


def rule_of(equation: core.JaxprEqn) -> str | None:
    """The place of its custom derivative rule, as `name at file:line`, if it has one."""
    rule = equation.params.get("bwd") or equation.params.get("jvp_jaxpr_fun")
    return rule.debug_info.func_src_info if isinstance(rule, linear_util.WrappedFun) else None


def is_odeint(rule: str) -> bool:
    return Path(file_of_rule(rule)).match("jax/experimental/ode.py")


def file_of_rule(rule: str) -> str:
    return rule.partition(" at ")[2].rpartition(":")[0]


def is_in_derivative(equation: core.JaxprEqn) -> bool:
    """Whether it belongs to a derivative that its program takes, on the way there or back."""
    return "jvp(" in str(equation.source_info.name_stack)


class _Tape(hooks.Listener):
    """Keeps no array alive, so that an eager gradient needs no more memory than it did."""

    def __init__(self, hearer: Hearer, leaves: Sequence[Any]) -> None:
        self._hearer, self._trace = hearer, core.find_top_trace(None)
        self._depth = len(source_info_util.current_name_stack())
        self._known: dict[int, tuple[weakref.ref[Any], core.Var]] = {}
        self._concrete: list[core.Var] = []
        self._equations: list[core.JaxprEqn] = []
        self._inputs = list(map(self._new_variable, leaves))
        self._is_whole = True

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        trace, kind = self._trace, type(self._trace)
        methods = [name for name in dir(kind) if name.startswith("process_")] + ["stage_value"]
        with contextlib.ExitStack() as undo:
            for name in methods:
                setattr(trace, name, functools.partial(self._process, name, getattr(trace, name)))
                undo.callback(delattr, trace, name)
            undo.enter_context(_listening(self))
            _thread.tapes.append(self)
            undo.callback(_thread.tapes.remove, self)
            yield

    def on_fault(self, error: Exception) -> None:
        self._is_whole = False
        self._hearer.on_fault(error)

    def on_jit_call(self, caller: FrameType, *call: Any) -> None:  # type: ignore[override]
        # A warm call passes the trace by. It has no tracers, so no derivative to lose.
        _, args, kwargs, result, jaxpr = call
        if jaxpr is None:
            self.note(_OTHER_CALL, jax.tree.leaves((args, kwargs)), jax.tree.leaves(result), {})

    def _process(self, name: str, method: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        result = method(*args, **options)
        try:
            if name == "process_primitive":
                self.note(
                    args[0], args[1], result if args[0].multiple_results else [result], args[2]
                )
            elif name == "process_custom_jvp_call":
                self.note(args[0], args[-1], result, {"jvp_jaxpr_fun": args[-2]})
            elif name == "process_custom_vjp_call":
                self.note(args[0], args[-1], result, {"bwd": args[-2]})
            elif name != "stage_value":  # The body of a `shard_map` runs under another trace.
                self._is_whole = False
            elif result is not args[0]:
                self.note(_SAME_VALUE, args, [result], {})
        except Exception as error:
            self.on_fault(error)
        return result

    def note(
        self, primitive: core.Primitive, args: Sequence[Any], results: Sequence[Any], params: Any
    ) -> None:
        atoms = list(map(self._atom, args))
        if any(atom is not _CONSTANT for atom in atoms):
            source = source_info_util.current()
            source = source.replace(name_stack=source.name_stack[self._depth :])
            made = list(map(self._new_variable, results))
            equation = core.new_jaxpr_eqn(atoms, made, primitive, params, core.no_effects, source)
            self._equations.append(equation)

    def finish(self, results: list[Any], auxiliary: list[Any]) -> Recording | None:
        """None if part of what the function did was not heard."""
        outputs = list(map(self._atom, [*results, *auxiliary]))
        used = {id(atom) for each in self._equations for atom in each.invars} | {*map(id, outputs)}
        # NumPy reads an array unheard, so one that JAX was not given may have gone there.
        unused = [variable for variable in self._concrete if id(variable) not in used]
        read = core.new_jaxpr_eqn(unused, [], PYTHON_READ, {}, core.no_effects)
        jaxpr = from_equations(self._inputs, [*self._equations, read], outputs)
        return Recording(jaxpr, len(results)) if self._is_whole else None

    def _new_variable(self, value: Any) -> core.Var:
        variable = core.Var(jax.typeof(value))
        if isinstance(value, jax.Array | jax.core.Tracer):
            self._known[id(value)] = weakref.ref(value), variable
            if not isinstance(value, jax.core.Tracer):
                self._concrete.append(variable)
        return variable

    def _atom(self, value: Any) -> Any:
        if (known := self._known.get(id(value))) and known[0]() is value:
            return known[1]
        if isinstance(value, jax.core.Tracer) and value._trace is self._trace:
            self._is_whole = False
        return _CONSTANT


class _Dependence(hooks.Listener):
    """Which of the `sources` each value is computed from, as the bits of a number."""

    def __init__(self, hearer: Hearer, sources: Sequence[Any]) -> None:
        self.on_fault = hearer.on_fault  # type: ignore[method-assign]
        self._known: dict[int, tuple[object, int]] = {}
        for at, source in enumerate(sources):
            self._known[id(source)] = source, self.of(source) | 1 << at

    def of(self, values: object) -> int:
        found = (self._known.get(id(leaf), (None, 0))[1] for leaf in jax.tree.leaves(values))
        return functools.reduce(int.__or__, found, 0)

    def on_primitive(
        self, caller: FrameType, primitive: core.Primitive, args: tuple, params: dict, result: Any
    ) -> None:
        self._pass_on(args, result)

    def on_jit_call(self, caller: FrameType, *call: Any) -> None:  # type: ignore[override]
        self._pass_on(call[1:3], call[3])

    def _pass_on(self, args: object, result: object) -> None:
        if sources := self.of(args):
            for leaf in jax.tree.leaves(result):
                self._known[id(leaf)] = leaf, self.of(leaf) | sources


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.hearers: list[Hearer] = []
        self.tapes: list[_Tape] = []


_thread = _PerThread()
_CONSTANT = core.Literal(np.float32(0), jax.core.ShapedArray((), np.dtype("float32")))


@contextlib.contextmanager
def _listening(listener: hooks.Listener) -> Iterator[None]:
    hooks.add_listener(listener)
    try:
        yield
    finally:
        hooks.remove_listener(listener)


def _request_for(function: object) -> Request | None:
    """None for a plain `vjp` or `jvp`, whose caller may want only a part of the derivative."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_user_file(frame.f_code.co_filename):
        if (is_jacobian := _ASKERS.get(frame.f_code.co_name)) is not None:
            held = peek_locals(frame)
            if held.get("f_partial") is not function:
                return None
            listed = np.atleast_1d(held["argnums"]) % len(held["args"])
            return Request(held["fun"], held["args"], tuple(listed.tolist()), is_jacobian)
        frame = frame.f_back
    return None


def _wrap_derivative(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def differentiate(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        for hearer in _thread.hearers[-1:]:
            try:
                request = _request_for(function)
                if request and (receive := hearer.on_request(request)):
                    function = _recorded(function, bool(options.get("has_aux")), hearer, receive)
            except Exception as error:
                hearer.on_fault(error)
        return original(function, *args, **options)

    return differentiate


def _recorded(
    function: Callable[..., Any], has_aux: bool, hearer: Hearer, receive: Callable[..., None]
) -> Callable[..., Any]:
    @functools.wraps(function)
    def record(*args: Any) -> Any:
        tape = _Tape(hearer, jax.tree.leaves(args))
        with tape.running():
            result = function(*args)
        if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            return result  # JAX is about to refuse it.
        try:
            parts = map(jax.tree.leaves, result if has_aux else (result, ()))
            if recording := tape.finish(*parts):
                receive(recording)
        except Exception as error:
            hearer.on_fault(error)
        return result

    return record


def _wrap_concretion(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def to_concrete_value(tracer: jax.core.Tracer) -> Any:
        if (value := original(tracer)) is not None:
            for tape in _thread.tapes:
                tape.note(PYTHON_READ, [tracer], [], {})
        return value

    return to_concrete_value


@linear_util.transformation2
def _heard_rule(
    run: Callable[..., Any], rule: str, function: object, is_backward: bool, *args: Any
) -> Any:
    if not _thread.hearers:
        return run(*args)
    hearer, sources = _thread.hearers[-1], args if is_backward else args[len(args) // 2 :]
    with _listening(dependence := _Dependence(hearer, sources)):
        result = run(*args)
    try:
        if is_backward:
            gradients = result[0] if isinstance(result, tuple) else result  # Logs may follow.
            is_passed = [bool(dependence.of(each)) or _has_numbers(each) for each in gradients]
        else:
            used = dependence.of(result[len(result) // 2 :])
            is_passed = [bool(used >> at & 1) or _is_real(each) for at, each in enumerate(sources)]
        hearer.on_rule(rule, function, tuple(is_passed))
    except Exception as error:
        hearer.on_fault(error)
    return result


def _is_real(value: object) -> bool:
    """Such a value may have gone through NumPy, where it cannot be followed."""
    return not isinstance(value, jax.core.Tracer | Zero)


def _has_numbers(value: object) -> bool:
    return _is_real(value) and bool(np.any(np.asarray(value)))


def _wrap_rule(is_backward: bool, original: Callable[..., Any]) -> Callable[..., Any]:
    def flatten(rule: linear_util.WrappedFun, *args: Any) -> Any:
        flat, place = original(rule, *args), rule.debug_info.func_src_info or ""
        if not (_thread.hearers and is_user_file(file_of_rule(place))):
            return flat
        if is_backward:
            return _heard_rule(flat, place, rule.f, True)
        return _heard_rule(flat[0], place, rule.f, False), *flat[1:]

    return flatten


@contextlib.contextmanager
def _heard_by(hearer: Hearer, patches: list[Patch]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for patch in () if _thread.hearers else patches:
            undo.enter_context(patch.applied())
        _thread.hearers.append(hearer)
        undo.callback(_thread.hearers.remove, hearer)
        yield


@capability("derivatives", "`run --deep` does not find parameters that get no gradient.")
def DERIVATIVES() -> list[Patch]:
    operation_hooks = hooks.OPERATION_HOOKS.get()
    require(operation_hooks, "lets its operations be heard")
    ad, rules = private("interpreters.ad"), private("custom_derivatives")
    patches = [
        Patch(ad, "linearize", _wrap_derivative),
        Patch(ad, "jvp", _wrap_derivative),
        Patch(ad.LinearizeTracer, "to_concrete_value", _wrap_concretion),
        Patch(ad.JVPTracer, "to_concrete_value", _wrap_concretion),
        Patch(rules, "_flatten_bwd", functools.partial(_wrap_rule, True)),
        Patch(rules, "_flatten_jvp", functools.partial(_wrap_rule, False)),
    ]
    heard: list[Recording] = []

    class Probe(Hearer):
        def on_request(self, request: Request) -> Callable[[Recording], None]:
            return heard.append

    def program(x: jax.Array) -> None:
        jax.grad(lambda y: jax.lax.reduce_sum(jax.lax.floor(y), (0,)))(x)

    with hooks.muted(), _heard_by(Probe(), patches):
        trace_on_vector(program)
    names = [equation.primitive.name for each in heard for equation in each.jaxpr.eqns]
    require(names[:2] == ["floor", "reduce_sum"], "hands each operation to a gradient's trace")
    # Keep JAX and the shape tracker from taking the wrappers for code that does something.
    private("traceback_util", "register_exclusion")(__file__)
    source_info_util.register_exclusion(__file__)
    operation_hooks.roles[__file__] = hooks.Role.FORWARDS  # type: ignore[union-attr]
    return patches


def hearing_derivatives(hearer: Hearer) -> contextlib.AbstractContextManager[None]:
    """Inside, `hearer` is told about this thread, if this JAX allows that."""
    patches = DERIVATIVES.get()
    return _heard_by(hearer, patches) if patches else contextlib.nullcontext()
