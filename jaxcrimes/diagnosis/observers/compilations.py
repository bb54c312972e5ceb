"""Counts, for each of the user's lines, the calls that compiled and those that did not."""

from __future__ import annotations

import ast
import contextlib
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

import jax
import jax.monitoring

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, input_types
from jaxcrimes._jax_compat.observing import (
    Mode,
    current_mode,
    hears_operations,
    in_backward_pass,
    undecorated,
)
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.scope import Scope, is_users, unwrapped
from jaxcrimes.evidence.code.stacks import Stack, live_stack, own_stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.source import Span, calling_user_frame, frame_span

MOST_SHAPES_KEPT = 50


@dataclass
class CompilingLine:
    """Reported when the run ends. `reuses` is None where only compilations could be heard."""

    span: Span
    is_bare_loop: bool = False
    compilations: int = 0
    new_functions: int = 0
    reuses: int | None = 0
    last_function: object = None
    shapes: dict[tuple[tuple[int, ...], ...], None] = field(default_factory=dict)


class Compilations(Observer):
    def prepare(self) -> None:
        self._lines: dict[Span, CompilingLine] = {}
        self._seen: weakref.WeakSet[AnyJaxpr] = weakref.WeakSet()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            if not hears_operations():
                jax.monitoring.register_event_duration_secs_listener(self._on_duration)
                undo.callback(jax.monitoring.unregister_event_duration_listener, self._on_duration)
            yield
        for line in self._lines.values():
            self.report(line)

    def on_jit_call(self, call: JitCall) -> None:
        if call.is_cold and current_mode() is Mode.STAGED:
            return
        is_new = call.is_cold and call.jaxpr not in self._seen
        if is_new and _is_the_users(call):
            self._note_compilation(call)
            return
        for line in self._lines.values():
            line.reuses = (line.reuses or 0) + (line.last_function is call.function)

    def _note_compilation(self, call: JitCall) -> None:
        self._seen.add(call.jaxpr)
        for span in live_stack()[:1]:
            line = self._lines.setdefault(span, CompilingLine(span, _is_bare_loop(call)))
            line.compilations += 1
            line.new_functions += line.compilations > 1 and line.last_function is not call.function
            line.last_function = call.function
            if len(line.shapes) < MOST_SHAPES_KEPT:
                line.shapes[tuple(getattr(t, "shape", ()) for t in input_types(call.jaxpr))] = None

    def _on_duration(self, event: str, duration_secs: float, **details: object) -> None:
        for span in live_stack()[:1] if event.endswith("/backend_compile_duration") else ():
            self._lines.setdefault(span, CompilingLine(span, reuses=None)).compilations += 1


def _is_the_users(call: JitCall) -> bool:
    """An operation that JAX replays on its own bears the user's line too, but only that one."""
    if is_users(unwrapped(call.function)) or _is_jitted_by_the_user(call.function):
        return True
    return not in_backward_pass() and len(_users_stacks(call.jaxpr)) > 1 - _is_bare_loop(call)


def _is_bare_loop(call: JitCall) -> bool:
    return getattr(call.function, "__name__", "") in ("scan", "while", "cond")


def _users_stacks(jaxpr: AnyJaxpr) -> set[Stack]:
    return set(map(own_stack, equations_in(jaxpr))) - {()}


def _is_jitted_by_the_user(function: object) -> bool:
    """As in `jax.jit(jnp.mean)`. Most of `jax.numpy` is jitted too, under its own name."""
    if (frame := calling_user_frame()) is None:
        return False
    call = next(iter(statement_path(frame_span(frame))), None)
    callee = Scope.of(frame).value_of(call.func) if isinstance(call, ast.Call) else None
    if not isinstance(callee, jax.stages.Wrapped) or undecorated(callee) is not function:
        return False
    home = sys.modules.get(getattr(function, "__module__", ""))
    return not any(callee is value for value in getattr(home, "__dict__", {}).values())
