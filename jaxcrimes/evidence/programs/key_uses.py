"""Follows random keys through a jaxpr without running it.

Values that are computed in the same way from the same things get the same number. A loop's body is
read twice, so a key that does not change from pass to pass is seen to be used twice.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import jax
from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.evidence.programs.contents import KEY_USES, type_of
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site

_SAME_VALUE = ("random_wrap", "random_unwrap", "copy", "copy_p", "device_put", "stop_gradient")
_MOST_SOURCES = 4
Draw = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Term:
    """`sources` are the inputs that it is computed from, or None if it depends on more.

    It `is_folded` if `fold_in` made it. `split_from` is the key of which it holds some parts, with
    the number of the first.
    """

    number: int
    sources: frozenset[int] | None
    is_input: bool = False
    is_folded: bool = False
    split_from: tuple[Term, int] | None = None


@dataclass(frozen=True)
class KeyUse:
    """A draw or a split. `draw` is the primitive and the shape that it makes."""

    key: Term
    site: Site
    draw: Draw


class KeyUses(Interpreter[Term]):
    """`first` lists each key's first use, and `repeats` pairs it with each later one.

    Inputs are numbered with the jaxpr's constants first.
    """

    rules: ClassVar = {"cond": "_cond", "scan": "_loop", "while": "_loop"} | dict.fromkeys(
        KEY_USES, "_use"
    )

    def __init__(self, jaxpr: AnyJaxpr) -> None:
        self._counter = itertools.count(1)
        self._terms: dict[Hashable, Term] = {}
        self._first: dict[int, KeyUse] = {}
        self.repeats: list[tuple[KeyUse, KeyUse]] = []
        split = len(opened(jaxpr).constvars)
        count = split + len(opened(jaxpr).invars)
        inputs = [Term(next(self._counter), frozenset({i}), is_input=True) for i in range(count)]
        self.run(jaxpr, inputs[split:], Site(), constants=inputs[:split])
        self.first = list(self._first.values())

    def constant(self, atom: Var | Literal, value: object) -> Term:
        return self._term(repr(value) if isinstance(atom, Literal) else id(atom))

    def apply(self, operation: Operation[Term]) -> Sequence[Term]:
        if operation.name in _SAME_VALUE and len(operation.wanted) == len(operation.inputs):
            return operation.inputs
        # The way back of a gradient may draw the forward pass's numbers again, and rightly so.
        if operation.name == "random_clone" or operation.site.backward:
            return [self._fresh() for _ in operation.wanted]
        return super().apply(operation)

    def primitive(self, operation: Operation[Term]) -> list[Term]:
        # Seeding twice in two places is a deliberate restart, so those keys count as different.
        name, count = operation.name, len(operation.wanted)
        settings = id(operation.equation) if name == "random_seed" else _hashable(operation.params)
        terms = [self._term((name, settings, at), operation.inputs) for at in range(count)]
        return self._parts(operation, terms) or terms

    def _parts(self, operation: Operation[Term], terms: list[Term]) -> list[Term] | None:
        """With JAX's default keys, `split(key)[n]` is the very key `fold_in(key, n)`."""
        name, atoms, params = operation.name, operation.equation.invars, operation.params
        if name in ("random_split", "random_fold_in"):
            key, kind = operation.inputs[0], type_of(atoms[0])
            if kind.shape or str(kind.dtype) != "key<fry>" or not jax.threefry_partitionable.value:
                return None
            if name == "random_split":
                return [replace(terms[0], split_from=(key, 0))] * (len(params["shape"]) == 1)
            if isinstance(atoms[1], Literal):
                return [replace(self._part((key, 0), int(atoms[1].val)), is_folded=True)]
        elif atoms and (source := operation.inputs[0].split_from):
            if name == "slice" and set(params["strides"] or [1]) == {1}:
                is_by_rows = (
                    type_of(operation.equation.outvars[0]).shape[1:]
                    == (type_of(atoms[0]).shape[1:])
                )
                first = source[1] + params["start_indices"][0]
                return [replace(terms[0], split_from=(source[0], first))] * is_by_rows
            if (name, params.get("dimensions")) == ("squeeze", (0,)) or (
                name == "unstack" and params["axis"] == 0
            ):
                return [self._part(source, at) for at in range(len(terms))]
        return None

    def _part(self, source: tuple[Term, int], at: int) -> Term:
        return self._term(("part", source[1] + at), [source[0]])

    def _fresh(self) -> Term:
        return Term(next(self._counter), None)

    def _term(self, recipe: Hashable, operands: Sequence[Term] = ()) -> Term:
        key = recipe, tuple(operand.number for operand in operands)
        if key not in self._terms:
            known = [operand.sources for operand in operands if operand.sources is not None]
            sources = frozenset().union(*known)
            is_small = len(known) == len(operands) and len(sources) <= _MOST_SOURCES
            self._terms[key] = Term(next(self._counter), sources if is_small else None)
        return self._terms[key]

    def _use(self, operation: Operation[Term]) -> list[Term]:
        draw = operation.name, type_of(operation.equation.outvars[0]).shape
        use = KeyUse(operation.inputs[0], operation.site, draw)
        # What a library does within one call is its own business.
        if (first := self._first.setdefault(use.key.number, use)).site.visit is use.site.visit:
            return self.primitive(operation)
        self.repeats.append((first, use))
        # The parts of a key that is split twice repeat too, which is the same mistake.
        return [self._fresh() for _ in operation.wanted]

    def _cond(self, cond: Operation[Term]) -> list[Term]:
        before, after = self._first, dict(self._first)
        for branch in cond.params["branches"]:
            self._first = dict(before)
            self.run(branch, cond.inputs[1:], cond.site)
            after |= self._first
        self._first = after
        return [self._fresh() for _ in cond.wanted]

    def _loop(self, loop: Operation[Term]) -> list[Term]:
        body, fixed, start, scanned = loop.loop_parts()
        carry = start
        for at in range(min(loop.params.get("length", 2), 2)):
            rows = [
                self._part(x.split_from, at) if x.split_from else self._fresh() for x in scanned
            ]
            carry = self.run(body, [*fixed, *carry, *rows], loop.site)[: len(start)]
        kept = [old if old is new else self._fresh() for old, new in zip(start, carry, strict=True)]
        return [*kept, *(self._fresh() for _ in loop.wanted[len(start) :])]


def _hashable(params: dict[str, Any]) -> Hashable:
    settings = tuple(params.items())
    try:
        hash(settings)
    except TypeError:
        return object()
    return settings
