"""Runs the part of a jaxpr that an observer needs, one operation at a time and with no effects."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.control_flow import scan_sizes
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import bind, bypassing_caches, called_body
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.contents import contents, holds_numbers
from jaxcrimes.evidence.programs.copies import is_deleted, with_numbers
from jaxcrimes.evidence.programs.interpreter import Flags, Interpreter, Operation, Site


class CannotReplay(Exception):
    """Its argument, if it has one, says why in words that can follow "because"."""


class OutOfTime(CannotReplay):
    """It would take too long."""


@dataclass(frozen=True)
class Value:
    """An array, and what an observer has noted about it."""

    array: Any
    note: Any = None


@dataclass
class ProgramRun:
    """One run of a jaxpr on real values. Donated inputs have been deleted by now.

    It is call `number` of its `site`, counted from 1. It `is_final` if one call is being
    diagnosed, so that nothing more becomes of its result.
    """

    jaxpr: AnyJaxpr
    find_inputs: Callable[[], list[Any]]
    result: Any
    site: CallSite = field(default_factory=CallSite)
    number: int = 1
    is_final: bool = False

    @functools.cached_property
    def outputs(self) -> list[Any]:
        return jax.tree.leaves(self.result)

    @property
    def start(self) -> Site:
        """Where a replay of it begins."""
        return Site(self.site.stack, self.site.is_backward)

    @functools.cached_property
    def inputs(self) -> list[Any]:
        return self.find_inputs()

    @property
    def arrays(self) -> list[Any]:
        """The jaxpr's constants, and then its inputs."""
        return [*getattr(self.jaxpr, "consts", ()), *self.inputs]

    def as_values(self, arrays: Sequence[Any]) -> tuple[list[Value], list[Value]]:
        """The constants and the inputs, given some like its own `arrays`."""
        count = len(getattr(self.jaxpr, "consts", ()))
        return list(map(Value, arrays[:count])), as_inputs(self.jaxpr, arrays[count:])


# Sees an operation and its outputs (None if they were not computed), and returns their note.
# It may put other arrays in the list of outputs.
Visit = Callable[[Operation[Value], Any], Any]


class Plan:
    """Which variables the chosen operands depend on. `chosen` gives them for an equation."""

    def __init__(
        self, chosen: Callable[[JaxprEqn], Sequence[Var | Literal]] = lambda _: ()
    ) -> None:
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


class Replay(Interpreter[Value]):
    """Computes what `plan` needs. A value that it does not need is None."""

    rules: ClassVar = {"cond": "_cond", "scan": "_scan", "while": "_while"}

    def __init__(self, plan: Plan, visit: Visit | None, deadline: float) -> None:
        self._plan, self._visit, self._deadline = plan, visit or (lambda *_: None), deadline

    def constant(self, atom: Var | Literal, value: object) -> Value:
        return Value(value)

    def equations(self, jaxpr: AnyJaxpr, wanted: Flags) -> Iterator[tuple[JaxprEqn, Flags]]:
        needed, equations, _ = self._plan.of(jaxpr, wanted)
        for equation in equations:
            self._keep_time()
            yield equation, tuple(variable in needed for variable in equation.outvars)

    def primitive(self, operation: Operation[Value]) -> list[Any]:
        if not any(operation.wanted):
            self._visit(operation, None)
            return [None] * len(operation.wanted)
        # A body that has no rule here could hold a callback, so only plain ones are run.
        bodies = jaxprs_in(operation.params)
        if (
            operation.equation.effects
            or "callback" in operation.name
            or any(map(has_callback, bodies))
        ):
            raise CannotReplay("it would run a callback again")
        arrays = self.compute(operation.equation, list(map(array_of, operation.inputs)))
        note = self._visit(operation, arrays)
        return [Value(array, note) for array in arrays]

    def compute(self, equation: JaxprEqn, arrays: list[Any]) -> list[Any]:
        try:
            return bind(equation, arrays)
        except RecursionError:
            # JAX refuses to run an operation again while its first call is being announced.
            with bypassing_caches():
                return bind(equation, arrays)

    def run_pass(self, body: AnyJaxpr, inputs: list[Any], site: Site, wanted: Flags) -> list[Any]:
        """One pass of a loop."""
        return self.run(body, inputs, site, wanted)

    def stack(self, arrays: list[Any]) -> Any:
        # `jnp.stack` would compile a program with an operand for each pass.
        return jnp.asarray(np.stack(arrays)) if holds_numbers(arrays[0]) else jnp.stack(arrays)

    def _stacked(self, column: Sequence[Any]) -> Value | None:
        if column[0] is None:
            return None
        note = next((value.note for value in reversed(column) if value.note), None)
        return Value(self.stack([value.array for value in column]), note)

    def _keep_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime

    def _cond(self, cond: Operation[Value]) -> list[Any]:
        branch = cond.params["branches"][int(array_of(cond.inputs[0]))]
        return self.run(branch, cond.inputs[1:], cond.site, cond.wanted)

    def _scan(self, scan: Operation[Value]) -> list[Any]:
        body, fixed, carry, scanned = scan.loop_parts()
        wanted = self._plan.loop_outputs(body, scan.wanted, len(fixed), carried := len(carry))
        used = self._plan.of(body, wanted)[2][len(fixed) + carried :]
        columns = [
            Value(np.asarray(v.array) if holds_numbers(array_of(v)) else v.array, v.note)
            if is_used
            else None
            for v, is_used in zip(scanned, used, strict=True)
        ]
        direction, rows = -1 if scan.params["reverse"] else 1, []
        for index in range(scan.params["length"])[::direction]:
            self._keep_time()
            sliced = [each and Value(each.array[index], each.note) for each in columns]
            outputs = self.run_pass(body, [*fixed, *carry, *sliced], scan.site, wanted)
            carry = outputs[:carried]
            if any(wanted[carried:]):
                rows.append(outputs[carried:])
        if not any(wanted[carried:]):
            return [*carry, *[None] * len(wanted[carried:])]
        if not rows:
            raise CannotReplay
        return [*carry, *map(self._stacked, zip(*rows[::direction], strict=True))]

    def _while(self, loop: Operation[Value]) -> list[Any]:
        body, fixed, carry, _ = loop.loop_parts()
        for_test = loop.inputs[: loop.params["cond_nconsts"]]
        while True:
            self._keep_time()
            (test,) = self.run(loop.params["cond_jaxpr"], [*for_test, *carry], loop.site)
            # Under vmap, lanes that have finished run on, and what they do then means nothing.
            if jnp.ndim(test.array):
                raise CannotReplay("it has a `while_loop` under `vmap`")
            if not test.array:
                return carry
            carry = self.run_pass(body, [*fixed, *carry], loop.site, (True,) * len(carry))


def array_of(value: Value) -> Any:
    if is_deleted(value.array):
        raise CannotReplay("its donated arguments could not be copied in time")
    return value.array


def has_callback(jaxpr: AnyJaxpr) -> bool:
    return any("callback" in name for name in contents(jaxpr))


def as_inputs(jaxpr: AnyJaxpr, arrays: Sequence[Any]) -> list[Value]:
    """Python numbers get the dtype that the jaxpr gave them, and a donated array is its copy."""
    variables = opened(jaxpr).invars
    if len(variables) != len(arrays):
        raise CannotReplay
    return [
        Value(
            with_numbers(array)
            if isinstance(array, jax.Array)
            else np.asarray(array, variable.aval.dtype)
        )
        for variable, array in zip(variables, arrays, strict=True)
    ]
