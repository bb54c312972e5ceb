"""Knows which jaxpr a jitted call ran, although a warm call does not say."""

from __future__ import annotations

import collections
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import JIT_ARGUMENTS
from jaxcrimes.diagnosis.observers.observer import JitCall

_MOST_FUNCTIONS = 512
_MOST_SIGNATURES = 64


@dataclass(frozen=True)
class Program:
    jaxpr: AnyJaxpr
    static_positions: frozenset[int]
    static_names: frozenset[str]

    def inputs(self, call: JitCall) -> list[Any]:
        return list(jax.tree.leaves(self._split(call)[0]))

    def signature(self, call: JitCall) -> tuple[Any, ...]:
        traced, static = self._split(call)
        leaves, structure = jax.tree.flatten(traced)
        types = [(getattr(v, "shape", None), getattr(v, "dtype", type(v))) for v in leaves]
        weak = [getattr(leaf, "weak_type", None) for leaf in leaves]
        return structure, static, tuple(types), tuple(weak)

    def _split(self, call: JitCall) -> tuple[object, Hashable]:
        """The arguments that are traced, and the others."""
        args, kwargs, count = call.args, call.kwargs, len(call.args)
        fixed = {at % count for at in self.static_positions if -count <= at < count}
        traced = (
            [value for position, value in enumerate(args) if position not in fixed],
            {name: value for name, value in kwargs.items() if name not in self.static_names},
        )
        named = [(name, kwargs[name]) for name in sorted(self.static_names) if name in kwargs]
        return traced, (*(args[position] for position in sorted(fixed)), *named)


class ProgramRegistry:
    def __init__(self) -> None:
        # The function is kept, so that its id is not handed out again.
        self._functions: collections.OrderedDict[int, tuple[object, dict[Hashable, Program]]]
        self._functions = collections.OrderedDict()

    def remember(self, call: JitCall) -> Program | None:
        """Takes a cold call while it is being announced."""
        key = id(call.function)
        if not (read_statics := JIT_ARGUMENTS.get()):
            return None
        program = Program(call.jaxpr, *read_statics())
        _, programs = self._functions.setdefault(key, (call.function, {}))
        self._functions.move_to_end(key)
        programs[program.signature(call)] = program
        if len(programs) > _MOST_SIGNATURES:
            del programs[next(iter(programs))]
        if len(self._functions) > _MOST_FUNCTIONS:
            self._functions.popitem(last=False)
        return program

    def recall(self, call: JitCall) -> Program | None:
        if (known := self._functions.get(id(call.function))) is None:
            return None
        self._functions.move_to_end(id(call.function))
        return known[1].get(next(reversed(known[1].values())).signature(call))
