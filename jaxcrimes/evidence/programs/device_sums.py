"""Finds gradients that `shard_map` has summed over the devices, and that are used as if not.

The gradient by a value that all devices share is the sum of theirs. JAX takes that sum by itself.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import jax
from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.manual_axes import varying_axes
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.contents import BACKWARD, contents
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site

SUM, SPREAD = "psum_invariant", "pvary"


@dataclass(frozen=True)
class SummedGradient:
    """`stack` leads to the use of the shared value.

    Attributes:
        summed_again: Where; empty if the gradient is returned as each device's own block.
        is_followed: False if it is only known that the returned blocks are all the same.
    """

    stack: Stack
    axis: Hashable
    summed_again: Stack = ()
    is_followed: bool = True


@dataclass(frozen=True)
class _Fact:
    """Of a value: the sums that it is, or copies; and the axes over which its loss is one total."""

    sums: frozenset[SummedGradient] = frozenset()
    totalled: frozenset[Hashable] = frozenset()


def misused_sums(jaxpr: AnyJaxpr) -> list[SummedGradient]:
    if not {SUM, BACKWARD} <= contents(jaxpr):
        return []
    search = _Search()
    search.run(jaxpr, [_Fact()] * len(opened(jaxpr).invars), Site())
    return search.found


class _Search(Interpreter[_Fact]):
    rules = {"shard_map": "mapped", SUM: "summed", SPREAD: "spread"}  # noqa: RUF012

    def __init__(self) -> None:
        self.found: list[SummedGradient] = []

    def constant(self, atom: Var | Literal, value: object) -> _Fact:
        return _Fact()

    def mapped(self, operation: Operation[_Fact]) -> Sequence[_Fact]:
        if not operation.site.backward:  # Or else the gradient is taken outside, and is right.
            results = self._enter(operation.params["jaxpr"], operation)
            for fact, spec in zip(results, operation.params["out_specs"], strict=True):
                self.found += (s for s in fact.sums if s.axis in jax.tree.leaves(tuple(spec)))
        return [_Fact()] * len(operation.wanted)

    def summed(self, operation: Operation[_Fact]) -> Sequence[_Fact]:
        axes, site, facts = operation.params["axes"], operation.site, operation.inputs
        if site.backward:
            return [
                replace(fact, sums=frozenset(_new_sums(site, set(axes) - fact.totalled)))
                for fact in facts
            ]
        again = (each for fact in facts for each in fact.sums if each.axis in axes)
        self.found += (replace(each, summed_again=site.stack) for each in again)
        return [_Fact()] * len(facts)

    def spread(self, operation: Operation[_Fact]) -> Sequence[_Fact]:
        """On the way back, this undoes a sum over the devices that the loss itself took."""
        axes = frozenset(operation.params["axes"] if operation.site.backward else ())
        return [replace(fact, totalled=fact.totalled | axes) for fact in operation.inputs]

    def primitive(self, operation: Operation[_Fact]) -> Sequence[_Fact]:
        totalled = frozenset().union(*(fact.totalled for fact in operation.inputs))
        for body in jaxprs_in(operation.params):
            results = self._enter(body, operation, totalled)
            totalled = totalled.union(*(fact.totalled for fact in results))
        pairs = zip(operation.inputs, operation.equation.invars, strict=True)
        # Once it is mixed with a device's own values, it is no longer the same on all.
        mixed = {axis for fact, v in pairs if not fact.sums for axis in _varying(v)}
        sums = (each for fact in operation.inputs for each in fact.sums if each.axis not in mixed)
        fact = _Fact(frozenset(sums), totalled if operation.site.backward else frozenset())
        return [fact] * len(operation.wanted)

    def _enter(
        self, body: AnyJaxpr, call: Operation[_Fact], totalled: frozenset[Hashable] = frozenset()
    ) -> list[_Fact]:
        return self.run(body, [_Fact(totalled=totalled)] * len(opened(body).invars), call.site)


def _new_sums(site: Site, axes: Iterable[Hashable]) -> Iterable[SummedGradient]:
    return (SummedGradient(site.stack, axis) for axis in axes)


def _varying(atom: Var | Literal) -> frozenset[Hashable]:
    return varying_axes(atom.aval) if isinstance(atom.aval, jax.core.ShapedArray) else frozenset()
