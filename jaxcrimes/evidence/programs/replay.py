"""Runs the part of a jaxpr that an observer needs, one operation at a time and with no effects."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.control_flow import scan_sizes
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import bind, called_body, is_backward
from jaxcrimes.evidence.code.stacks import Stack, joined, own_stack
from jaxcrimes.evidence.programs.contents import contents


class CannotReplay(Exception):
    """It would repeat an effect, or need an input that was donated."""


class OutOfTime(CannotReplay):
    """It would take too long."""


@dataclass(frozen=True)
class Value:
    """An array, and what an observer has noted about it."""

    array: Any
    note: Any = None


@dataclass(frozen=True)
class Place:
    stack: Stack
    backward: bool = False


Flags = tuple[bool, ...]
# Sees an operation's inputs and outputs (None where not computed), and returns the outputs' note.
# It may put other arrays in the list of outputs.
Visit = Callable[[JaxprEqn, Place, list[Any], list[Any] | None], Any]


class Plan:
    """Which variables the chosen operands depend on. `chosen` gives them for an equation."""

    def __init__(self, chosen: Callable[[JaxprEqn], Sequence[Var | Literal]]) -> None:
        self._chosen = chosen
        self._known: dict[tuple[int, Flags], tuple[Any, set[Var], list[JaxprEqn], Flags]] = {}

    def of(self, jaxpr: AnyJaxpr, wanted: Flags) -> tuple[set[Var], list[JaxprEqn], Flags]:
        """The variables needed, the equations to visit, and which inputs are needed."""
        body = opened(jaxpr)
        if (id(body), wanted) not in self._known:
            needed = {
                v
                for v, w in zip(body.outvars, wanted, strict=True)
                if w and not isinstance(v, Literal)
            }
            visited = []
            for equation in reversed(body.eqns):
                operands = self._operands(equation, tuple(v in needed for v in equation.outvars))
                if operands is not None:
                    visited.append(equation)
                    needed.update(v for v in operands if not isinstance(v, Literal))
            inputs = tuple(variable in needed for variable in body.invars)
            self._known[id(body), wanted] = body, needed, visited[::-1], inputs
        return self._known[id(body), wanted][1:]

    def loop_outputs(self, body: AnyJaxpr, wanted: Flags, first_carry: int, carries: int) -> Flags:
        """A carry that any pass needs must be computed by every pass."""
        while True:
            carried = self.of(body, wanted)[2][first_carry : first_carry + carries]
            wider = tuple(w or (i < carries and carried[i]) for i, w in enumerate(wanted))
            if wider == wanted:
                return wanted
            wanted = wider

    def _operands(self, equation: JaxprEqn, wanted: Flags) -> Sequence[Any] | None:
        name, params, operands = equation.primitive.name, equation.params, equation.invars
        if not any(wanted) and not self._holds_chosen(equation):
            return None
        if body := called_body(equation):
            flags = self.of(body, wanted)[2]
        elif name == "scan":
            wanted = self.loop_outputs(params["jaxpr"], wanted, *scan_sizes(params))
            consts, carries = scan_sizes(params)
            flags = self.of(params["jaxpr"], wanted)[2]
            flags = tuple(
                f or (consts <= i < consts + carries and wanted[i - consts])
                for i, f in enumerate(flags)
            )
        elif name == "cond":
            branches = [self.of(branch, wanted)[2] for branch in params["branches"]]
            flags = (True, *map(any, zip(*branches, strict=True)))
        else:
            return operands if any(wanted) or name == "while" else self._chosen(equation)
        return [operand for operand, flag in zip(operands, flags, strict=True) if flag]

    def _holds_chosen(self, equation: JaxprEqn) -> bool:
        bodies = jaxprs_in(equation.params)
        is_opened = called_body(equation) or equation.primitive.name in ("scan", "cond", "while")
        if not is_opened:
            return bool(self._chosen(equation))
        return any(self.of(body, (False,) * len(opened(body).outvars))[1] for body in bodies)


class Replay:
    def __init__(self, plan: Plan, visit: Visit, deadline: float) -> None:
        self._plan, self._visit, self._deadline = plan, visit, deadline

    def run(
        self,
        jaxpr: AnyJaxpr,
        inputs: Sequence[Any],
        wanted: Flags,
        place: Place,
        consts: Sequence[Any] | None = None,
    ) -> list[Any]:
        """Inputs and outputs are `Value`s, or None where they are not needed."""
        body = opened(jaxpr)
        needed, equations, _ = self._plan.of(body, wanted)
        consts = getattr(jaxpr, "consts", ()) if consts is None else consts
        constants = zip(body.constvars, map(Value, consts), strict=True)
        values = dict(constants) | dict(zip(body.invars, inputs, strict=True))

        def read(atom: Var | Literal) -> Any:
            return Value(atom.val) if isinstance(atom, Literal) else values.get(atom)

        for equation in equations:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            outputs = tuple(variable in needed for variable in equation.outvars)
            results = self._apply(equation, list(map(read, equation.invars)), outputs, place)
            values.update(zip(equation.outvars, results, strict=True))
        return [
            read(atom) if flag else None for atom, flag in zip(body.outvars, wanted, strict=True)
        ]

    def compute(self, equation: JaxprEqn, arrays: list[Any]) -> list[Any]:
        return bind(equation, arrays)

    def run_pass(self, body: AnyJaxpr, inputs: list[Any], wanted: Flags, place: Place) -> list[Any]:
        """One pass of a loop."""
        return self.run(body, inputs, wanted, place)

    def _apply(
        self, equation: JaxprEqn, inputs: list[Any], wanted: Flags, outer: Place
    ) -> list[Any]:
        name, params = equation.primitive.name, equation.params
        place = Place(
            joined(own_stack(equation), outer.stack), outer.backward or is_backward(equation)
        )
        if body := called_body(equation):
            return self.run(body, inputs, wanted, place)
        if name == "cond":
            return self.run(params["branches"][int(array_of(inputs[0]))], inputs[1:], wanted, place)
        if name == "scan":
            return self._scan(params, inputs, wanted, place)
        if name == "while":
            return self._while(params, inputs, place)
        if not any(wanted):
            self._visit(equation, place, inputs, None)
            return [None] * len(wanted)
        # A body that is not opened above could hold a callback, so only plain ones are run.
        if equation.effects or "callback" in name or any(map(_has_callback, jaxprs_in(params))):
            raise CannotReplay
        arrays = self.compute(equation, [array_of(value) for value in inputs])
        note = self._visit(equation, place, inputs, arrays)
        return [Value(array, note) for array in arrays]

    def _scan(
        self, params: dict[str, Any], inputs: list[Any], wanted: Flags, place: Place
    ) -> list[Any]:
        body, (consts, carries) = params["jaxpr"], scan_sizes(params)
        wanted = self._plan.loop_outputs(body, wanted, consts, carries)
        used = self._plan.of(body, wanted)[2][consts + carries :]
        carry, rows = inputs[consts : consts + carries], []
        scanned = [
            (np.asarray(value.array) if _is_plain(array_of(value)) else value.array, value.note)
            if is_used
            else None
            for value, is_used in zip(inputs[consts + carries :], used, strict=True)
        ]
        direction = -1 if params["reverse"] else 1
        for index in range(params["length"])[::direction]:
            sliced = [each and Value(each[0][index], each[1]) for each in scanned]
            if time.monotonic() > self._deadline:
                raise OutOfTime
            outputs = self.run_pass(body, [*inputs[:consts], *carry, *sliced], wanted, place)
            carry = outputs[:carries]
            if any(wanted[carries:]):
                rows.append(outputs[carries:])
        if not any(wanted[carries:]):
            return [*carry, *[None] * len(wanted[carries:])]
        if not rows:
            raise CannotReplay
        return [*carry, *map(_stacked, zip(*rows[::direction], strict=True))]

    def _while(self, params: dict[str, Any], inputs: list[Any], place: Place) -> list[Any]:
        split = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
        for_test, for_body, carry = (
            inputs[: split[0]],
            inputs[split[0] : split[1]],
            inputs[split[1] :],
        )
        while True:
            (test,) = self.run(params["cond_jaxpr"], [*for_test, *carry], (True,), place)
            # Under vmap, lanes that have finished run on, and what they do then means nothing.
            if jnp.ndim(test.array):
                raise CannotReplay
            if time.monotonic() > self._deadline:
                raise OutOfTime
            if not test.array:
                return carry
            carry = self.run_pass(
                params["body_jaxpr"], [*for_body, *carry], (True,) * len(carry), place
            )


def array_of(value: Value) -> Any:
    array = value.array
    if (
        isinstance(array, jax.Array)
        and not isinstance(array, jax.core.Tracer)
        and array.is_deleted()
    ):
        raise CannotReplay
    return array


def _stacked(column: Sequence[Any]) -> Value | None:
    if column[0] is None:
        return None
    note = next((value.note for value in reversed(column) if value.note), None)
    arrays = [value.array for value in column]
    # `jnp.stack` would compile a program with an operand for each pass.
    return Value(jnp.asarray(np.stack(arrays)) if _is_plain(arrays[0]) else jnp.stack(arrays), note)


def _is_plain(array: Any) -> bool:
    """Whether NumPy can hold it, which it cannot for keys."""
    return not jax.dtypes.issubdtype(jnp.result_type(array), jax.dtypes.extended)


def _has_callback(jaxpr: AnyJaxpr) -> bool:
    return any("callback" in name for name in contents(jaxpr))


def as_inputs(jaxpr: AnyJaxpr, arrays: Sequence[Any]) -> list[Value]:
    """Python numbers get the dtype that the jaxpr gave them."""
    variables = opened(jaxpr).invars
    if len(variables) != len(arrays):
        raise CannotReplay
    return [
        Value(array if isinstance(array, jax.Array) else np.asarray(array, variable.aval.dtype))
        for variable, array in zip(variables, arrays, strict=True)
    ]
