"""Which inputs of a function get no gradient whatever their values, and where each path ends.

It reads the function's own jaxpr, from `jax.make_jaxpr` or from a recording, and runs nothing.
"""

from __future__ import annotations

import collections
import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.derivatives import (
    PYTHON_READ,
    file_of_rule,
    is_in_derivative,
    is_odeint,
    rule_of,
)
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.influence import Influence, union
from jaxcrimes.evidence.programs.interpreter import Operation, Site
from jaxcrimes.source import Span, is_user_file

_STEP_FUNCTIONS = ("round", "floor", "ceil", "sign")
# For each custom rule that has run, by its place and its number of inputs: which get a gradient.
Rules = Mapping[tuple[str, int], Sequence[bool]]


class End(enum.Enum):
    FLAT = enum.auto()  # It reaches the result, through an operation that has no slope.
    RULE = enum.auto()  # It reaches the result, through a custom rule that gives it nothing.
    AUXILIARY = enum.auto()  # What is computed from it reaches only an auxiliary output.
    STATE = enum.auto()  # The same, and the output has its shape, as a new running mean has.
    DROPPED = enum.auto()  # What is computed from it reaches no output.
    UNUSED = enum.auto()  # Nothing is computed from it.


@dataclass(frozen=True)
class Ending:
    """`cause` is the name of the flat primitive, or the place of the rule."""

    kind: End
    stack: Stack = ()
    cause: str = ""


def endings(
    jaxpr: AnyJaxpr, result_count: int | None = None, rules: Rules | None = None
) -> dict[int, Ending]:
    """By its position, each input of floats whose gradient is lost and is not stopped on purpose.

    Outputs after the first `result_count` are auxiliary. A custom rule that is not among `rules`
    is taken to pass a gradient to every input that its function uses.
    """
    body = opened(jaxpr)
    flow = _Flow(len(body.invars), rules or {})
    outputs = flow.run(jaxpr, [_open(at) for at in range(len(body.invars))], Site())
    count = len(outputs) if result_count is None else result_count
    # An input that is only handed back, as NNX does with every parameter, is not thereby used.
    extras = zip(outputs[count:], body.outvars[count:], strict=True)
    inputs = set(body.invars)
    by_shape: dict[tuple[int, ...], int] = collections.defaultdict(int)
    for fact, atom in extras:
        if isinstance(atom, Var) and atom not in inputs:
            by_shape[type_of(atom).shape] |= fact
    result, auxiliary = union(outputs[:count]), union(by_shape.values())
    found = {
        at: flow.ending(at, result, auxiliary, by_shape[type_of(variable).shape])
        for at, variable in enumerate(body.invars)
        if _has_slope(variable)
    }
    return {at: ending for at, ending in found.items() if ending}


def overrides(jaxpr: AnyJaxpr, position: int) -> list[tuple[Span, str]]:
    """Where the user's code sets the gradient by one input apart from the function's own.

    Each place has the name of a custom rule, or "" for `stop_gradient`.
    """
    flow = _Overrides()
    inputs = [int(at == position) for at in range(len(opened(jaxpr).invars))]
    reached = union(flow.run(jaxpr, inputs, Site()))
    return [place for place, bit in flow.places.items() if reached & bit]


class _Overrides(Influence):
    """The lowest bit is the input, and each place on a way from it has a bit of its own."""

    def __init__(self) -> None:
        self.places: dict[tuple[Span, str], int] = {}

    def apply(self, operation: Operation[int]) -> Sequence[int]:
        sources, stack = union(operation.inputs), operation.site.stack
        if not (sources & 1 and stack):
            return super().apply(operation)
        # `softmax` and others stop gradients and have rules too, which change nothing.
        if (rule := rule_of(operation.equation)) and is_user_file(file_of_rule(rule)):
            name = rule.partition(" at ")[0]
        elif operation.name == "stop_gradient" and _is_called_by_the_user(stack[0]):
            name = ""
        else:
            return super().apply(operation)
        bit = self.places.setdefault((stack[0], name), 2 << len(self.places))
        return [sources | bit] * len(operation.wanted)


def _is_called_by_the_user(span: Span) -> bool:
    return Scope.at(span).api_name(next(iter(statement_path(span)), None)) == "stop_gradient"


# A source is an input, or a place where some inputs' paths are cut. It has two bits: the lower for
# reaching a value at all, and the upper for reaching it by a way that has no `stop_gradient`.
def _reaches(source: int) -> int:
    return 1 << 2 * source


def _open(source: int) -> int:
    return 3 << 2 * source


def _has_slope(atom: Var | Literal) -> bool:
    return jnp.issubdtype(getattr(atom.aval, "dtype", bool), jnp.inexact)


class _Flow(Influence):
    def __init__(self, count: int, custom_rules: Rules) -> None:
        self._count, self._custom_rules = count, custom_rules
        self._inputs = union(map(_reaches, range(count)))
        self._cuts: dict[tuple[Ending, int], int] = {}
        self._steps: list[tuple[Stack, int]] = []
        self._derived = self._escaped = 0
        # For each custom rule around the present operation: the line of its call, for `odeint`.
        self._rule_calls: list[Stack | None] = []

    def ending(self, source: int, result: int, auxiliary: int, alike: int) -> Ending | None:
        """`alike` are the sources of those auxiliary outputs that have this input's shape."""
        own = _reaches(source)
        cuts = {at: end for (end, inputs), at in self._cuts.items() if inputs & own}
        ways = own | union(map(_reaches, cuts))
        if result & own or self._derived & ways:
            return None
        if arrived := [at for at in cuts if result & _reaches(at)]:
            is_stopped = any(result & _open(at) != _open(at) for at in arrived)
            return None if is_stopped else cuts[arrived[0]]
        if self._escaped & ways:
            return None
        last = next((stack for stack, sources in reversed(self._steps) if sources & own), None)
        if last is None:
            return Ending(End.UNUSED)
        if alike & own:
            return Ending(End.STATE, last)
        return Ending(End.AUXILIARY if auxiliary & ways else End.DROPPED, last)

    def apply(self, operation: Operation[int]) -> Sequence[int]:
        # A derivative rightly loses a constant term, such as the last bias of a potential.
        if is_in_derivative(operation.equation):
            self._derived |= union(operation.inputs)
        if (rule := rule_of(operation.equation)) is None:
            return super().apply(operation)
        first = operation.params.get("num_consts", 0)
        is_passed = self._custom_rules.get((rule, len(operation.inputs) - first))
        ending = Ending(End.RULE, operation.site.stack, rule)
        inputs = [
            fact
            if is_passed is None or at < first or is_passed[at - first]
            else self._cut(fact, ending)
            for at, fact in enumerate(operation.inputs)
        ]
        call = Operation(operation.equation, inputs, operation.site, operation.wanted)
        if is_passed is not None:
            return self.primitive(call)
        self._rule_calls.append(operation.site.stack[:1] if is_odeint(rule) else None)
        outputs = super().apply(call)
        self._rule_calls.pop()
        return outputs

    def primitive(self, operation: Operation[int]) -> Sequence[int]:
        equation, sources = operation.equation, union(operation.inputs)
        if not sources:
            return [0] * len(operation.wanted)
        # What is written to a Ref is not followed further.
        is_plain = all(isinstance(each.aval, jax.core.ShapedArray) for each in equation.invars)
        if equation.primitive is PYTHON_READ or not is_plain or operation.name == "new_ref":
            self._escaped |= sources
        if equation.outvars:
            self._steps.append((operation.site.stack, sources))
        # A rule gives the derivative whatever its function is made of. But that of `odeint`
        # differentiates the user's function that it is handed.
        if any(call in (None, operation.site.stack[:1]) for call in self._rule_calls):
            return [sources] * len(operation.wanted)
        if operation.name == "stop_gradient":
            return [sources & union(map(_reaches, range(self._count + len(self._cuts))))]
        is_step = operation.name in _STEP_FUNCTIONS
        return [
            sources
            if _has_slope(output) and not is_step
            else self._cut(sources, Ending(End.FLAT, operation.site.stack, operation.name))
            for output in equation.outvars
        ]

    def _cut(self, sources: int, ending: Ending) -> int:
        """The inputs whose way is still open are replaced by the place where it ends."""
        if not (inputs := sources >> 1 & self._inputs):
            return sources
        at = self._cuts.setdefault((ending, inputs), self._count + len(self._cuts))
        return sources & ~(3 * inputs) | _open(at)
