"""Knows which jaxpr a jitted call ran, although a warm call does not say."""

from __future__ import annotations

import collections
import functools
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol

import jax

from jaxcrimes._jax_compat.observing import static_arguments
from jaxcrimes.diagnosis.silent._frozen import Read
from jaxcrimes.diagnosis.silent._jaxprs import is_worth_examining
from jaxcrimes.records import Finding

_MOST_FUNCTIONS = 256
_MOST_SIGNATURES = 16


class Detector(Protocol):
    def examine(self, call: Call, deadline: float) -> list[Finding]: ...


@dataclass
class Call:
    """One run of a jaxpr on real values. Donated inputs have been deleted by now."""

    jaxpr: Any
    find_inputs: Callable[[], list[Any]]
    result: Any

    @functools.cached_property
    def inputs(self) -> list[Any]:
        return self.find_inputs()

    def examined_by(self, detector: Detector) -> Callable[[float], list[Finding]]:
        return functools.partial(detector.examine, self)


@dataclass(frozen=True)
class _Statics:
    positions: frozenset[int]
    names: frozenset[str]

    def split(self, args: tuple, kwargs: dict) -> tuple[Any, tuple]:
        """The arguments that are traced, and the others."""
        fixed = {
            position % len(args)
            for position in self.positions
            if -len(args) <= position < len(args)
        }
        traced = (
            [value for position, value in enumerate(args) if position not in fixed],
            {name: value for name, value in kwargs.items() if name not in self.names},
        )
        named = [(name, kwargs[name]) for name in sorted(self.names) if name in kwargs]
        return traced, (*(args[position] for position in sorted(fixed)), *named)

    def signature(self, args: tuple, kwargs: dict) -> Any:
        traced, static = self.split(args, kwargs)
        leaves, structure = jax.tree.flatten(traced)
        types = [(getattr(v, "shape", None), getattr(v, "dtype", type(v))) for v in leaves]
        weak = [getattr(leaf, "weak_type", None) for leaf in leaves]
        return structure, static, tuple(types), tuple(weak)


@dataclass(frozen=True)
class Entry:
    jaxpr: Any
    reads: tuple[Read, ...]
    statics: _Statics

    def inputs(self, args: tuple, kwargs: dict) -> list[Any]:
        return list(jax.tree.leaves(self.statics.split(args, kwargs)[0]))


class CallRegistry:
    def __init__(self) -> None:
        # The function is kept, so that its id is not handed out again.
        self._functions: collections.OrderedDict[int, tuple[Any, dict[Hashable, Entry]]]
        self._functions = collections.OrderedDict()
        self._reads: weakref.WeakKeyDictionary[Any, tuple[Read, ...]] = weakref.WeakKeyDictionary()

    def remember(
        self, function: Any, args: tuple, kwargs: dict, jaxpr: Any, reads: tuple[Read, ...] | None
    ) -> Entry | None:
        """Returns None for a function that is of no interest."""
        if reads:
            self._reads[jaxpr] = reads
        reads = self._reads.get(jaxpr, ())
        if not reads and not is_worth_examining(jaxpr) and id(function) not in self._functions:
            return None
        entry = Entry(jaxpr, reads, _Statics(*static_arguments()))
        _, entries = self._functions.setdefault(id(function), (function, {}))
        self._functions.move_to_end(id(function))
        entries[entry.statics.signature(args, kwargs)] = entry
        if len(entries) > _MOST_SIGNATURES:
            del entries[next(iter(entries))]
        if len(self._functions) > _MOST_FUNCTIONS:
            self._functions.popitem(last=False)
        return entry

    def recall(self, function: Any, args: tuple, kwargs: dict) -> Entry | None:
        if (known := self._functions.get(id(function))) is None:
            return None
        statics = next(reversed(known[1].values())).statics
        return known[1].get(statics.signature(args, kwargs))
