"""Compares an object that is passed to a transformation with the one that JAX rebuilds inside."""

from __future__ import annotations

import dataclasses
import types
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import Mode, mode_of, unobserved
from jaxcrimes._jax_compat.tracers import variable_of, wrapped_value
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.code.arguments import UserCall, loop_of
from jaxcrimes.evidence.code.classes import attributes_of, instances_in
from jaxcrimes.evidence.code.frames import Frames, live_frames
from jaxcrimes.evidence.code.scope import is_users, unwrapped
from jaxcrimes.evidence.programs.interpreter import Site
from jaxcrimes.evidence.programs.replay import Plan, ProgramRun, Replay, Value, as_inputs
from jaxcrimes.evidence.programs.spanning import can_be_read
from jaxcrimes.evidence.state.objects import names_used_by
from jaxcrimes.source import Function, function_syntax, peek_locals

_PLAIN = (bool, int, float, str, type(None))
_MOST_PENDING = 64


@dataclass(frozen=True)
class ChangedField:
    """An attribute that `function` reads has another value than the caller's object `name` has.

    Attributes:
        taken_from: The other attribute whose value it has, or "".
        frames: The caller's.
    """

    kind: type
    name: str
    field: str
    function: str
    before: Any
    after: Any
    frames: Frames
    taken_from: str = ""


class Rebuilds(Observer):
    def prepare(self) -> None:
        # A traced attribute has a value only once its program has inputs.
        self._pending: dict[Var, tuple[ChangedField, dict[str, Any]]] = {}

    def on_traced_frame(self, frame: types.FrameType) -> None:
        code, variables = frame.f_code, peek_locals(frame)
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        rebuilt = [pair for name in names for pair in instances_in(name, variables.get(name))]
        callers = live_frames()[:-1] if rebuilt else ()
        below = frame
        while callers and below.f_back and below.f_back is not callers[-1][0]:
            below = below.f_back
        if (call := UserCall.in_frames(callers, below)) is None:
            return
        received = {}
        if call.syntax and call.syntax[1] is _definition(frame):
            received = {each.parameter: each for each in call.arguments}
        elif (loop := loop_of(call)) and loop.body.syntax == (code.co_filename, _definition(frame)):
            received = {loop.carry: loop.first}
        given = {
            parameter + path: (argument.name + path, owner)
            for parameter, argument in received.items()
            for path, owner in instances_in("", argument.value)
        }
        for path, inside in rebuilt:
            name, outside = given.get(path, ("", None))
            if outside is not inside and type(outside) is type(inside):
                seen = ChangedField(
                    type(inside), name, "", code.co_name, 0, 0, call.expression.frames
                )
                self._compare(seen, attributes_of(outside), attributes_of(inside), frame)

    def _compare(
        self,
        seen: ChangedField,
        outside: dict[str, Any],
        inside: dict[str, Any],
        frame: types.FrameType,
    ) -> None:
        for field in sorted(outside.keys() & inside.keys() & _names_read(frame, seen.kind)):
            value = inside[field]
            while mode_of(value) is Mode.DIFFERENTIATED:
                if (value := wrapped_value(value)) is None:
                    return
            change = dataclasses.replace(seen, field=field, before=outside[field], after=value)
            if not isinstance(value, jax.core.Tracer):
                with unobserved():
                    self._judge(change, outside)
            elif mode_of(value) is Mode.STAGED and len(self._pending) < _MOST_PENDING:
                variable = variable_of(value)
                if isinstance(variable, Var):
                    self._pending[variable] = dataclasses.replace(change, after=None), outside

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return bool(self._pending) and bool(self._pending_in(jaxpr))

    def _pending_in(self, jaxpr: AnyJaxpr) -> list[Var]:
        body = opened(jaxpr)
        defined = [*body.invars, *(each for equation in body.eqns for each in equation.outvars)]
        return [variable for variable in defined if variable in self._pending]

    def examine(self, run: ProgramRun, deadline: float) -> None:
        waiting = {
            variable: self._pending.pop(variable) for variable in self._pending_in(run.jaxpr)
        }
        inputs = as_inputs(run.jaxpr, run.inputs)
        part = opened(run.jaxpr).replace(outvars=list(waiting))
        replay = Replay(Plan(), None, deadline)
        consts = getattr(run.jaxpr, "consts", ())
        values = replay.run(part, inputs, Site(), constants=list(map(Value, consts)))
        for (change, outside), value in zip(waiting.values(), values, strict=True):
            self._judge(dataclasses.replace(change, after=value.array), outside)

    def _judge(self, change: ChangedField, outside: dict[str, Any]) -> None:
        if _are_alike(change.before, change.after) is False:
            sources = (name for name, item in outside.items() if _are_alike(item, change.after))
            self.report(dataclasses.replace(change, taken_from=next(sources, "")))


def _definition(frame: types.FrameType) -> Function | None:
    found = function_syntax(types.SimpleNamespace(__code__=frame.f_code))
    return found[1] if found else None


def _names_read(frame: types.FrameType, kind: type) -> frozenset[str]:
    """The names that the function mentions, and the methods and functions that it names."""
    names = names_used_by(frame.f_code) | {"__call__"}
    homes = [frame.f_globals, *map(vars, kind.__mro__)]
    while True:
        found = (home[name] for home in homes for name in names if name in home)
        functions = (unwrapped(each.fget if type(each) is property else each) for each in found)
        codes = [f.__code__ for f in functions if isinstance(f, types.FunctionType) and is_users(f)]
        wider = names.union(*map(names_used_by, codes))
        if wider == names:
            return names
        names = wider


def _are_alike(first: Any, second: Any) -> bool | None:
    """None where that cannot be told without running the user's code, or without values."""
    if type(first) in _PLAIN and type(second) in _PLAIN:
        return first == second or (first != first and second != second)
    if type(first) is type(second) is tuple and len(first) == len(second):
        parts = list(map(_are_alike, first, second))
        return False if False in parts else (True if all(parts) else None)
    if not (_is_numeric(first) and _is_numeric(second)):
        is_comparable = all(type(each) in _PLAIN or _is_numeric(each) for each in (first, second))
        return False if is_comparable else None
    one, other = np.asarray(first), np.asarray(second)
    if one.size != other.size:
        return False
    # Float64 is cut to float32 on the way in, and a normalised value may move in its last digits.
    slack = 1e-4 if min(one.itemsize, other.itemsize) > 2 else 2e-2
    one, other = one.ravel().astype(complex), other.ravel().astype(complex)
    return bool(np.allclose(one, other, rtol=slack, atol=slack * 1e-2, equal_nan=True))


def _is_numeric(value: object) -> bool:
    if isinstance(value, jax.core.Tracer):
        return False
    if isinstance(value, jax.Array) and not can_be_read(value):
        return False
    if isinstance(value, jax.Array | np.ndarray | np.generic):
        return jax.dtypes.issubdtype(value.dtype, np.number) or value.dtype == bool
    return type(value) in (bool, int, float)
