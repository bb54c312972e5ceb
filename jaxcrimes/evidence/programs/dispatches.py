"""What an eager call does with buffers and devices.

Such a call runs each equation at the top of the function's jaxpr as a program by itself.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator, Sequence

import jax
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, from_equations, jaxprs_in, opened
from jaxcrimes.evidence.code.stacks import Stack, own_stack
from jaxcrimes.evidence.programs.costs import shape_of
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.evidence.programs.totals import totals_of

_PLACEMENTS = ("device_put", "sharding_constraint", "reshard")


def _variables(atoms: Sequence[Var | Literal]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]


def leading_to(jaxpr: AnyJaxpr, results: Sequence[Var | Literal]) -> list[JaxprEqn]:
    needed, found = set(_variables(results)), []
    for equation in reversed(opened(jaxpr).eqns):
        if needed.intersection(equation.outvars):
            needed.update(_variables(equation.invars))
            found.append(equation)
    return found[::-1]


def donated_to(equation: JaxprEqn) -> list[Var]:
    flags = equation.params.get("donated_invars", ())
    return _variables([atom for atom, flag in zip(equation.invars, flags, strict=False) if flag])


def new_arrays_like(jaxpr: AnyJaxpr, array: Var) -> Iterator[JaxprEqn]:
    """Those that make an array at least as large, and have no donated buffer to put it in."""

    def count(variables: Sequence[Var]) -> int:
        return sum(math.prod(shape_of(each)) >= math.prod(shape_of(array)) for each in variables)

    return (each for each in opened(jaxpr).eqns if count(each.outvars) > count(donated_to(each)))


def unshared_work(jaxpr: AnyJaxpr, result: int) -> tuple[float, Stack]:
    """The share of the arithmetic from the arguments to a result that is not split over devices.

    The stack is that of the line with most of it. The compiler splits the whole of a jitted
    function that takes, returns or asks for a split array.
    """
    body = opened(jaxpr)
    from_arguments, split = set(body.invars), set[Var]()
    total, unshared = 0, collections.Counter[Stack]()
    for equation in leading_to(body, [body.outvars[result]]):
        inputs = list(dict.fromkeys(_variables(equation.invars)))
        stays_split = split.intersection(inputs) and equation.primitive.name not in _PLACEMENTS
        if is_split := bool(stays_split) or _asks_for_a_split(equation):
            split.update(equation.outvars)
        if from_arguments.intersection(inputs):
            from_arguments.update(equation.outvars)
            alone = from_equations(inputs, [equation], equation.outvars)
            work = totals_of(alone, guessed_passes=1).arithmetic.total()
            total += work
            unshared[own_stack(equation)] += 0 if is_split else work
    return unshared.total() / max(total, 1), max(unshared, key=unshared.__getitem__, default=())


def _asks_for_a_split(call: JaxprEqn) -> bool:
    inner = (each for body in jaxprs_in(call.params) for each in equations_in(body))
    for equation in (call, *inner):
        types = [getattr(result.aval, "sharding", None) for result in equation.outvars]
        mentioned = jax.tree.leaves([*equation.params.values(), types])
        if equation.primitive.name == "shard_map" or any(
            isinstance(each, jax.sharding.Sharding) and not each.is_fully_replicated
            for each in mentioned
        ):
            return True
    return False
