"""Knows which jaxpr a jitted call ran, although a warm call does not say."""

from __future__ import annotations

import collections
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import JIT_ARGUMENTS

_flatten = jax.tree_util.default_registry.flatten
_MOST_FUNCTIONS = 512
_MOST_SIGNATURES = 64
# A call's traced leaves, their structure, and its static arguments.
Arguments = tuple[list[Any], Hashable, Hashable]


@dataclass
class JittedFunction:
    """`function` is kept so that its id is not handed out again."""

    function: object
    static_positions: frozenset[int]
    static_names: frozenset[str]
    jaxprs: dict[Hashable, AnyJaxpr] = field(default_factory=dict)

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arguments:
        static: Hashable = ()
        if self.static_positions or self.static_names:
            count = len(args)
            fixed = _positions(self.static_positions, count)
            named = [(name, kwargs[name]) for name in sorted(self.static_names) if name in kwargs]
            static = (*(args[position] for position in fixed), *named)
            args = [value for position, value in enumerate(args) if position not in fixed]
            kwargs = {name: v for name, v in kwargs.items() if name not in self.static_names}
        leaves, structure = _flatten((tuple(args), kwargs) if kwargs else tuple(args))
        return leaves, structure, static

    def jaxpr_for(self, arguments: Arguments) -> AnyJaxpr | None:
        """None if it was compiled before the watch began."""
        return self.jaxprs.get(_signature(arguments))

    def remember(self, arguments: Arguments, jaxpr: AnyJaxpr) -> None:
        self.jaxprs[_signature(arguments)] = jaxpr
        if len(self.jaxprs) > _MOST_SIGNATURES:
            del self.jaxprs[next(iter(self.jaxprs))]


@functools.lru_cache(maxsize=256)
def _positions(written: frozenset[int], count: int) -> tuple[int, ...]:
    return tuple(sorted({at % count for at in written if -count <= at < count}))


def _signature(arguments: Arguments) -> tuple[Any, ...]:
    leaves, structure, static = arguments
    types = [(getattr(v, "shape", None), getattr(v, "dtype", type(v))) for v in leaves]
    weak = [getattr(leaf, "weak_type", None) for leaf in leaves]
    return structure, static, tuple(types), tuple(weak)


class JittedFunctions:
    def __init__(self) -> None:
        self.known: collections.OrderedDict[int, JittedFunction] = collections.OrderedDict()

    def add(self, function: object) -> JittedFunction | None:
        """Takes the function of a cold call while that is being announced."""
        if not (read_statics := JIT_ARGUMENTS.get()):
            return None
        # One function may be jitted twice, with other static arguments.
        earlier = self.known.pop(id(function), None)
        added = JittedFunction(function, *read_statics(), earlier.jaxprs if earlier else {})
        self.known[id(function)] = added
        if len(self.known) > _MOST_FUNCTIONS:
            self.known.popitem(last=False)
        return added

    def note_use(self, used: JittedFunction) -> None:
        """Those that were used longest ago are forgotten first."""
        self.known.move_to_end(id(used.function))
