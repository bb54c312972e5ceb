"""Follows sets of sources through a jaxpr without running it, as the bits of a number."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import ClassVar

from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site


def union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


class Influence(Interpreter[int]):
    """By default each output of an operation has the sources of all its inputs."""

    rules: ClassVar = {"cond": "_cond", "scan": "_loop", "while": "_loop"}

    def constant(self, atom: Var | Literal, value: object) -> int:
        return 0

    def primitive(self, operation: Operation[int]) -> Sequence[int]:
        return [union(operation.inputs)] * len(operation.wanted)

    def _cond(self, cond: Operation[int]) -> list[int]:
        ways = [self.run(each, cond.inputs[1:], cond.site) for each in cond.params["branches"]]
        return [union(results) | cond.inputs[0] for results in zip(*ways, strict=True)]

    def _loop(self, loop: Operation[int]) -> list[int]:
        """The body is read again until its carry gains no more sources."""
        body, fixed, carry, scanned = loop.loop_parts()
        while True:
            results = self.run(body, [*fixed, *carry, *scanned], loop.site)
            wider = [old | new for old, new in zip(carry, results, strict=False)]
            if wider == carry:
                break
            carry = wider
        if loop.name == "scan":
            return [*carry, *results[len(carry) :]]
        tested = [*loop.inputs[: loop.params["cond_nconsts"]], *carry]
        (test,) = self.run(loop.params["cond_jaxpr"], tested, loop.site)
        return [each | test for each in carry]


def unused_inputs(jaxpr: AnyJaxpr) -> set[int]:
    """The positions of those from which no output is computed."""
    positions = range(len(opened(jaxpr).invars))
    reached = union(Influence().run(jaxpr, [1 << at for at in positions], Site()))
    return {at for at in positions if not reached >> at & 1}
