"""A program's arithmetic, peak memory and sequential steps, counted as its jaxpr has them.

XLA's own figures count a loop's body once, and change with its version.
"""

from __future__ import annotations

import collections
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import jax
from jax.extend.core import JaxprEqn, Literal, Var
from jax.interpreters import partial_eval

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes.evidence.code.stacks import Stack, own_stack
from jaxcrimes.evidence.programs.costs import bytes_of, shape_of, work_of
from jaxcrimes.evidence.programs.counters import Number, computed, most_passes, number_in
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site, equations_in

# These make no new array.
_VIEWS = frozenset(
    {
        *("broadcast_in_dim", "iota", "reshape", "squeeze", "transpose", "rev", "copy"),
        *("slice", "split", "unstack", "stop_gradient", "name", "pvary", "optimization_barrier"),
        *("device_put", "sharding_constraint", "reshard", "random_wrap", "random_unwrap"),
    }
)
# These make one, and compute nothing.
_MOVES = frozenset({"concatenate", "stack", "pad", "tile", "convert_element_type"})
_JAX_FOLDER = Path(jax.__file__).parent


class Loop(NamedTuple):
    """`is_guessed` says that the data decide its passes."""

    stack: Stack
    passes: int
    is_guessed: bool = False


class Place(NamedTuple):
    """Where a cost arises, and the compiled loops around it, outermost first."""

    stack: Stack
    loops: tuple[Loop, ...] = ()


@dataclass(eq=False)
class Buffer:
    """The memory of an array, from the tick that makes it to the tick that last reads it.

    `is_stacked` says that it has a row for each pass of a loop. `is_saved` says that it is made
    on the way forward, and read on the way back of a gradient.
    """

    stack: Stack
    shape: tuple[int, ...]
    bytes: int
    made: int
    freed: int
    is_stacked: bool = False
    is_backward: bool = False
    is_saved: bool = False


@dataclass
class Totals:
    """`held` are the arrays at the peak, which leave out the arguments.

    `largest` has the largest result that each line computes.
    """

    arithmetic: collections.Counter[Place] = field(default_factory=collections.Counter)
    steps: collections.Counter[Place] = field(default_factory=collections.Counter)
    held: list[Buffer] = field(default_factory=list)
    largest: dict[Stack, tuple[int, ...]] = field(default_factory=dict)

    @property
    def memory(self) -> int:
        return sum(buffer.bytes for buffer in self.held)


class _Value(NamedTuple):
    buffer: Buffer | None = None
    number: Number = None


def totals_of(jaxpr: AnyJaxpr, guessed_passes: int) -> Totals:
    """What no result depends on costs nothing, and a `cond` costs what its dearest branch does."""
    body = opened(jaxpr)
    needed, _ = partial_eval.dce_jaxpr(body, [True] * len(body.outvars), instantiate=True)
    constants = [_Value(number=number_in(value)) for value in getattr(jaxpr, "consts", ())]
    inputs = [_Value()] * len(body.invars)
    return _Walk(guessed_passes, {}).totals(needed, inputs, Site(), constants)


class _Walk(Interpreter[_Value]):
    """Of one body, with the calls in it."""

    rules = {"scan": "loop", "while": "loop"}  # noqa: RUF012

    def __init__(self, guessed_passes: int, largest: dict[Stack, tuple[int, ...]]) -> None:
        self._guessed_passes, self._totals = guessed_passes, Totals(largest=largest)
        self._buffers: list[Buffer] = []
        self._now = 0

    def totals(
        self,
        body: AnyJaxpr,
        inputs: Sequence[_Value],
        site: Site,
        constants: Sequence[_Value] | None = None,
    ) -> Totals:
        self._buffers += filter(None, (value.buffer for value in inputs))
        self._keep(self.run(body, inputs, site, constants=constants), self._now + 1)
        changes = [0] * (self._now + 2)
        for buffer in self._buffers:
            changes[buffer.made] += buffer.bytes
            changes[buffer.freed] -= buffer.bytes
        in_use = list(itertools.accumulate(changes))
        peak = in_use.index(max(in_use))
        self._totals.held = [each for each in self._buffers if each.made <= peak < each.freed]
        return self._totals

    def constant(self, atom: Var | Literal, value: object) -> _Value:
        return _Value(number=number_in(value))

    def apply(self, operation: Operation[_Value]) -> Sequence[_Value]:
        """One of JAX's own functions is one operation, since each version spells it anew."""
        if _is_function_of_jax(operation.equation):
            return self.primitive(operation)
        return super().apply(operation)

    def primitive(self, operation: Operation[_Value]) -> Sequence[_Value]:
        name, equation, site = operation.name, operation.equation, operation.site
        number = computed(name, [value.number for value in operation.inputs])
        keeps_dtype = name == "convert_element_type" and (
            bytes_of(equation.invars[0]) == bytes_of(equation.outvars[0])
        )
        if name in _VIEWS or keeps_dtype:
            sources = itertools.cycle(operation.inputs or [_Value()])
            return [_Value(next(sources).buffer, number) for _ in equation.outvars]
        self._now += 1
        # A result may take the place of an operand that nothing reads later.
        self._keep(operation.inputs, self._now, site.backward)
        if name != "jit" and (bodies := _bodies(equation)):
            self._enter(operation, bodies)
        elif work := _work(equation):
            self._totals.steps[Place(site.stack)] += 1
            self._totals.arithmetic[Place(site.stack)] += work
            shapes = [self._totals.largest.get(site.stack, ()), *map(shape_of, equation.outvars)]
            self._totals.largest[site.stack] = max(shapes, key=math.prod)
        return [_Value(self._new(result, site), number) for result in equation.outvars]

    def loop(self, operation: Operation[_Value]) -> Sequence[_Value]:
        body, fixed, first, scanned = operation.loop_parts()
        site, results = operation.site, operation.equation.outvars
        if operation.name == "scan":
            passes = operation.params["length"]
        else:
            numbers = [value.number for value in operation.inputs]
            passes = most_passes(replace(operation, inputs=numbers))  # type: ignore[arg-type]
        loop = Loop(site.stack, self._guessed_passes if passes is None else passes, passes is None)
        self._now += 1
        self._keep(first, self._now, site.backward)
        self._keep([*fixed, *scanned], self._now + 1, site.backward)
        stacked = [self._new(result, site, is_stacked=True) for result in results[len(first) :]]
        walk = _Walk(self._guessed_passes, self._totals.largest)
        inputs = [
            *(_Value(number=value.number) for value in fixed),
            *(_Value(_buffer(result, site, 0)) for result in results[: len(first)]),
            *(_Value() for _ in scanned),
        ]
        inside = walk.totals(body, inputs, site)
        # A pass is a step even if it only moves numbers.
        inside.steps = inside.steps or collections.Counter([Place(site.stack)])
        for own, inner in (
            (self._totals.arithmetic, inside.arithmetic),
            (self._totals.steps, inside.steps),
        ):
            for place, count in inner.items():
                own[Place(place.stack, (loop, *place.loops))] += loop.passes * count
        self._hold(inside.held)
        last = [self._new(result, site) for result in results[: len(first)]]
        return [_Value(buffer) for buffer in (*last, *stacked)]

    def _enter(self, operation: Operation[_Value], bodies: list[AnyJaxpr]) -> None:
        """One of the bodies runs: once, or on every device of a `shard_map`."""
        copies = 1
        if operation.name == "shard_map":
            sizes = operation.params["mesh"].shape
            copies = math.prod(sizes[axis] for axis in operation.params.get("manual_axes", sizes))
        choices = [
            _Walk(self._guessed_passes, self._totals.largest).totals(
                body, [_Value()] * len(opened(body).invars), operation.site
            )
            for body in bodies
        ]
        arithmetic = max((each.arithmetic for each in choices), key=lambda sums: sums.total())
        self._totals.arithmetic.update({place: copies * n for place, n in arithmetic.items()})
        self._totals.steps += max((each.steps for each in choices), key=lambda sums: sums.total())
        self._keep(operation.inputs, self._now + 1)
        self._hold(max(choices, key=lambda each: each.memory).held * copies)

    def _hold(self, buffers: list[Buffer]) -> None:
        """For one tick, in which an inner body runs."""
        self._buffers += (replace(each, made=self._now, freed=self._now + 1) for each in buffers)
        self._now += 1

    def _keep(self, values: Sequence[_Value], until: int, is_backward: bool = False) -> None:
        for buffer in filter(None, (value.buffer for value in values)):
            buffer.freed = max(buffer.freed, until)
            buffer.is_saved |= is_backward and not buffer.is_backward

    def _new(self, result: Var, site: Site, is_stacked: bool = False) -> Buffer:
        self._buffers.append(buffer := _buffer(result, site, self._now, is_stacked))
        return buffer


def _is_function_of_jax(equation: JaxprEqn) -> bool:
    """Whether it calls a jitted function such as `jnp.sort`, and none of the user's with it."""
    if equation.primitive.name != "jit":
        return False
    body = opened(equation.params["jaxpr"])
    is_in_jax = Path(body.debug_info.func_filename or "").is_relative_to(_JAX_FOLDER)
    return is_in_jax and not any(map(own_stack, equations_in(body)))


def _bodies(equation: JaxprEqn) -> list[AnyJaxpr]:
    """Not the function of two numbers with which a scatter or a reduction combines them."""
    is_combiner = equation.primitive.name.startswith(("scatter", "reduce", "select_and"))
    return [] if is_combiner else list(jaxprs_in(equation.params))


def _work(equation: JaxprEqn) -> int:
    """For a function of JAX's, that of the dearest operation in it."""
    if bodies := _bodies(equation):
        return max((_work(inner) for body in bodies for inner in opened(body).eqns), default=0)
    return 0 if equation.primitive.name in _VIEWS | _MOVES else work_of(equation)


def _buffer(array: Var, site: Site, now: int, is_stacked: bool = False) -> Buffer:
    shape, size = shape_of(array), bytes_of(array)
    return Buffer(site.stack, shape, size, now, now + 1, is_stacked, site.backward)
