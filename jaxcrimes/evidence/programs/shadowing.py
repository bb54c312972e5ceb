"""Finds an input that a program only carries along, while it computes with a copy of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, cached_on_jaxpr, jaxprs_in
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.influence import Influence, union
from jaxcrimes.evidence.programs.interpreter import Operation, Site, equations_in

_CHOOSING = frozenset({"select_n", "max", "min", "clamp"})
# What an update does to the old value.
_CARRYING = frozenset(
    {"add", "add_any", "sub", "neg", "stop_gradient", "convert_element_type", "copy"}
    | {"broadcast_in_dim", "sharding_constraint"}
)


@dataclass(frozen=True)
class Shadowed:
    """The inputs at `positions`. They are `ignored` if they reach no output at all."""

    positions: list[int]
    is_ignored: bool


@cached_on_jaxpr
def constants_in(jaxpr: AnyJaxpr) -> list[object]:
    """The arrays that it closes over, at every depth."""
    bodies = (body for each in equations_in(jaxpr) for body in jaxprs_in(each.params))
    return [value for body in (jaxpr, *bodies) for value in getattr(body, "consts", ())]


def twins_of(jaxpr: AnyJaxpr, first: Sequence[object], changing: range) -> dict[int, int]:
    """The changing inputs that are constants too: the position of each, by its id."""
    fixed = {id(each) for each in (*constants_in(jaxpr), *first[: changing.start])}
    return {id(first[at]): at for at in changing if id(first[at]) in fixed}


def shadowed(
    jaxpr: AnyJaxpr, first: Sequence[object], changing: range, is_loop: bool = False
) -> Shadowed | None:
    """`first` are the inputs of its first run. Only those in `changing` differ on later ones.

    In the body of a loop, those are also the first outputs.
    """
    if not (twins := twins_of(jaxpr, first, changing)):
        return None
    # An input has the bit of its position, and its constant copy has one that is `count` higher.
    count = len(first)
    reads = _Reads({key: 1 << count + at for key, at in twins.items()})
    inputs = [
        1 << at if at in changing else reads.constants.get(id(value), 0)
        for at, value in enumerate(first)
    ]
    outputs = reads.run(jaxpr, inputs, Site())
    results = union(outputs)
    # Two inputs may begin as one array, as parameters and their running average do.
    in_use = {id(first[at]) for at in changing if reads.read >> at & 1}
    ignored, carried = [], []
    for at in (at for at in changing if id(first[at]) in twins.keys() - in_use):
        copy = reads.constants[id(first[at])]
        update = outputs[at - changing.start] if is_loop else results
        if not results >> at & 1:
            # A carry that is not made from its first value may be there to keep the last one.
            ignored += [at] * bool(copy & update)
        elif copy & reads.read & results and update != 1 << at:
            carried.append(at)
    return Shadowed(ignored + carried, not carried) if ignored or carried else None


class _Reads(Influence):
    """`read` gathers the sources that are put to more use than being added to or scaled."""

    def __init__(self, constants: dict[int, int]) -> None:
        self.constants, self.read = constants, 0

    def constant(self, atom: Var | Literal, value: object) -> int:
        return self.constants.get(id(value), 0)

    def primitive(self, operation: Operation[int]) -> Sequence[int]:
        operands = operation.equation.invars
        if operation.name in ("mul", "div"):
            is_square = operation.inputs[0] & operation.inputs[1]
            others = (getattr(type_of(each), "shape", ()) for each in reversed(operands))
            pairs = zip(operation.inputs, others, strict=True)
            self.read |= is_square | union(sources for sources, other in pairs if other)
        elif operation.name in _CHOOSING:  # A constant that is not read by then is just a filler.
            fillers = union(self.constants.values()) & ~self.read
            return [union(operation.inputs) & ~fillers]
        elif operation.name not in _CARRYING:
            self.read |= union(operation.inputs)
        return super().primitive(operation)
