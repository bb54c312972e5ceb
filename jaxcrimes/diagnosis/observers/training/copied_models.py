"""Notices NNX objects that a function changes when `jax.jit` has given it only copies of them."""

from __future__ import annotations

import collections
import functools
import sys
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax

from jaxcrimes._jax_compat.observing import Mode, current_mode
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.models import is_a
from jaxcrimes.source import Span, calling_user_frame, peek_locals


@dataclass(frozen=True)
class ChangedCopy:
    """The function that `call` runs changes its arguments `names`, and does not return that.

    `kinds` are the classes of the variables that changed, such as `Param`.
    """

    call: UserCall
    names: tuple[str, ...]
    kinds: frozenset[str]
    changed_at: Span | None


@dataclass
class _Copies:
    """A running function's NNX arguments, and the leaves that their variables began with."""

    frame: int
    variables: list[tuple[str, Any, list[Any]]]
    running: Span | None = None

    def changed(self) -> list[tuple[str, Any]]:
        return [
            (name, variable)
            for name, variable, before in self.variables
            if list(map(id, jax.tree.leaves(variable))) != list(map(id, before))
        ]


class CopiedModels(Observer):
    def prepare(self) -> None:
        self._copies: dict[types.CodeType, _Copies] = {}
        self._seen: set[tuple[types.CodeType, int]] = set()

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        if "flax.nnx" in sys.modules:
            self._note_copies()

    def on_jit_call(self, call: JitCall) -> None:
        if not call.is_cold or "flax.nnx" not in sys.modules:
            return
        function = call.function
        while isinstance(function, functools.partial | types.MethodType):
            function = getattr(function, "func", None) or function.__func__  # type: ignore[union-attr]
        code = function.__code__ if isinstance(function, types.FunctionType) else None
        copies = self._copies.pop(code, None) if code else None
        if current_mode() is not Mode.STAGED:
            self._copies.clear()
        if copies and (changed := _not_returned(copies.changed(), call.result)):
            names = tuple(dict.fromkeys(name for name, _ in changed))
            kinds = frozenset(type(variable).__name__ for _, variable in changed)
            if written := UserCall.in_frames(live_frames()):
                self.report(ChangedCopy(written, names, kinds, copies.running))

    def _note_copies(self) -> None:
        frame = calling_user_frame()
        # JAX's own check for leaks would find the tracers that are held here.
        if frame is None or (frame.f_code, frame.f_lasti) in self._seen:
            return
        if current_mode() is not Mode.STAGED or jax.config.jax_check_tracer_leaks:  # type: ignore[attr-defined]
            return
        self._seen.add((frame.f_code, frame.f_lasti))
        for each, span in live_frames():
            copies = self._copies.get(each.f_code)
            if copies is None or copies.frame != id(each):
                copies = self._copies[each.f_code] = _Copies(id(each), _variables_of(each))
            if not copies.changed():
                copies.running = span


def _is_variable(value: object) -> bool:
    return is_a(value, "flax.nnx", "Variable")


def _variables_of(frame: types.FrameType) -> list[tuple[str, Any, list[Any]]]:
    code, values = frame.f_code, peek_locals(frame) if frame.f_code.co_argcount else {}
    return [
        (name, variable, jax.tree.leaves(variable))
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if is_a(values.get(name), "flax.nnx") and not is_a(values[name], "flax.nnx", "GraphDef")
        for variable in jax.tree.leaves(values[name], is_leaf=_is_variable)
        if _is_variable(variable)
    ]


def _not_returned(changed: list[tuple[str, Any]], result: object) -> list[tuple[str, Any]]:
    """The variables of those arguments for whose changed arrays the result has no room."""

    def types_in(tree: object) -> collections.Counter[object]:
        return collections.Counter((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(tree))

    returned = types_in(result)
    lost = {
        name
        for name, _ in changed
        if not types_in([variable for other, variable in changed if other == name]) <= returned
    }
    return [(name, variable) for name, variable in changed if name in lost]
