"""Follows random keys through a jaxpr without running it.

Values that are computed in the same way from the same things get the same number. A loop's body is
read twice, so a key that does not change from pass to pass is seen to be used twice.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.control_flow import scan_sizes
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import called_body, equation_frames, is_backward
from jaxcrimes.evidence.code.stacks import Stack, joined, own_stack
from jaxcrimes.evidence.programs.contents import KEY_USES, type_of

_SAME_VALUE = ("random_wrap", "random_unwrap", "copy", "copy_p", "device_put", "stop_gradient")
_MOST_SOURCES = 4
Draw = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Term:
    """`sources` are the inputs that it is computed from, or None if it depends on more."""

    number: int
    sources: frozenset[int] | None
    is_input: bool = False


@dataclass(frozen=True)
class Use:
    """`call` is the same for all that one library call does, and `route` is its way there.

    `draw` is the primitive and the shape that it makes.
    """

    key: Term
    stack: Stack
    call: int
    route: tuple[tuple[CodeType, int], ...] = ()
    draw: Draw = ("", ())


class KeyUses:
    """`first` lists each key's first use, and `repeats` pairs it with each later one.

    Inputs are numbered with the jaxpr's constants first.
    """

    def __init__(self, jaxpr: AnyJaxpr) -> None:
        self._counter = itertools.count(1)
        self._terms: dict[Hashable, Term] = {}
        self._first: dict[int, Use] = {}
        self.repeats: list[tuple[Use, Use]] = []
        body = opened(jaxpr)
        count = len(body.constvars) + len(body.invars)
        inputs = [Term(next(self._counter), frozenset({i}), is_input=True) for i in range(count)]
        split = len(body.constvars)
        self._read(body, inputs[split:], Use(self._fresh(), (), 0), inputs[:split])
        self.first = list(self._first.values())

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

    def _read(
        self, jaxpr: AnyJaxpr, inputs: Sequence[Term], outer: Use, constants: Sequence[Term] = ()
    ) -> list[Term]:
        body = opened(jaxpr)
        constants = constants or [self._term(("constant", id(v))) for v in body.constvars]
        terms = dict(zip([*body.constvars, *body.invars], [*constants, *inputs], strict=True))

        def read(atom: Var | Literal) -> Term:
            return (
                self._term(("literal", repr(atom.val)))
                if isinstance(atom, Literal)
                else terms[atom]
            )

        for equation in body.eqns:
            outputs = self._apply(equation, list(map(read, equation.invars)), outer)
            terms.update(zip(equation.outvars, outputs, strict=True))
        return list(map(read, body.outvars))

    def _apply(self, equation: JaxprEqn, inputs: list[Term], outer: Use) -> list[Term]:
        name, params, count = equation.primitive.name, equation.params, len(equation.outvars)
        if name in _SAME_VALUE and count == len(inputs):
            return inputs
        # The way back of a gradient may draw the forward pass's numbers again, and rightly so.
        if name == "random_clone" or is_backward(equation):
            return [self._fresh() for _ in range(count)]
        body = called_body(equation)
        if body or name in ("scan", "while", "cond") or name in KEY_USES:
            here = outer
            if stack := own_stack(equation):
                route = tuple(equation_frames(equation))
                here = Use(outer.key, joined(stack, outer.stack), next(self._counter), route)
            if body:
                return self._read(body, inputs, here)
            if name not in KEY_USES:
                return self._control_flow(name, params, inputs, here, count)
            draw = name, type_of(equation.outvars[0]).shape
            use = Use(inputs[0], here.stack, here.call, here.route, draw)
            if (first := self._first.setdefault(use.key.number, use)).call != use.call:
                self.repeats.append((first, use))
                # The parts of a key that is split twice repeat too, which is the same mistake.
                return [self._fresh() for _ in range(count)]
        # Seeding twice in two places is a deliberate restart, so those keys count as different.
        settings = id(equation) if name == "random_seed" else _hashable(params)
        return [self._term((name, settings, position), inputs) for position in range(count)]

    def _control_flow(
        self, name: str, params: dict[str, Any], inputs: list[Term], here: Use, count: int
    ) -> list[Term]:
        if name == "cond":
            before, after = self._first, dict(self._first)
            for branch in params["branches"]:
                self._first = dict(before)
                self._read(branch, inputs[1:], here)
                after |= self._first
            self._first = after
            return [self._fresh() for _ in range(count)]
        if name == "scan":
            body, passes, (constants, carries) = (
                params["jaxpr"],
                params["length"],
                scan_sizes(params),
            )
        else:
            inputs = inputs[params["cond_nconsts"] :]
            body, passes, constants, carries = (
                params["body_jaxpr"],
                2,
                params["body_nconsts"],
                count,
            )
        start = carry = inputs[constants : constants + carries]
        for _ in range(min(passes, 2)):
            rows = [self._fresh() for _ in inputs[constants + carries :]]
            carry = self._read(body, [*inputs[:constants], *carry, *rows], here)[:carries]
        kept = [old if old is new else self._fresh() for old, new in zip(start, carry, strict=True)]
        return [*kept, *(self._fresh() for _ in range(count - carries))]


def _hashable(params: dict[str, Any]) -> Hashable:
    settings = tuple(params.items())
    try:
        hash(settings)
    except TypeError:
        return object()
    return settings
