"""The trace that turns assertions into values, and the rewriting of a jaxpr with it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive

from jaxcrimes._jax_compat import control_flow, jaxprs, manual_axes
from jaxcrimes._jax_compat.custom_rules import CustomCall
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, ValueType
from jaxcrimes._jax_compat.manual_axes import ShardMapCall
from jaxcrimes._jax_compat.pass_through import PassThroughTrace
from jaxcrimes.assertion._alike_kernels import FEWEST_ASSERTIONS, with_constants_as_data
from jaxcrimes.assertion._contents import Contents, contents_of_call, without_assertions
from jaxcrimes.assertion._fences import Fences
from jaxcrimes.assertion._policy import report_lost
from jaxcrimes.assertion._primitives import assert_p, check_p
from jaxcrimes.assertion._records import Record, Shape, Status, all_passed, status_after

# What a rewritten computation returns: its own outputs, and the records of its assertions.
Result = tuple[list[jax.Array], list[Record]]

# Filled by the modules of rules. Keys are primitives, `CustomCall` and `ShardMapCall`.
RULES: dict[Primitive | type, Callable[..., Any]] = {}


@dataclass(frozen=True)
class Scope:
    """What a rewrite depends on besides the jaxpr."""

    # Mesh axes whose devices may be on different paths here, and so cannot communicate.
    diverging: frozenset[Hashable] = frozenset()

    def steered_by(self, predicate_type: ValueType) -> Scope:
        return replace(self, diverging=self.diverging | manual_axes.varying_axes(predicate_type))


class Collector(PassThroughTrace):
    """Gathers the records of one function body, in order."""

    def __init__(self, scope: Scope, inherited: Status | None = None) -> None:
        super().__init__()
        self.scope = scope
        self.records: list[Record] = []
        self._status = inherited or {}
        self._records_in_status = 0
        self._fences = Fences()

    def status(self) -> Status:
        """Whether all has passed so far, here and before this body began."""
        self._status = status_after(self._status, self.records[self._records_in_status :])
        self._records_in_status = len(self.records)
        return self._status

    def status_for(self, contents: Contents) -> Status:
        return self.status() if contents.checks else {}

    def on_primitive(
        self, primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
    ) -> Any:
        if primitive is assert_p:
            self.records.append(Record.of_operands([_detach(arg) for arg in args], **params))
            return []
        if primitive is check_p:
            return self._evaluate_check(**params)
        args = self._fences.apply(primitive, args, params, len(self.records))
        if len(self.records) >= FEWEST_ASSERTIONS:
            primitive, args, params = with_constants_as_data(primitive, args, params)
        types = [jax.typeof(arg) for arg in args]
        contents = contents_of_call(primitive, types, params)
        if contents and primitive in RULES:
            outputs, records = RULES[primitive](self.scope, self.status_for(contents), args, params)
            self.records += records
            return outputs
        if contents and primitive.name in control_flow.PLAIN_CALLS:
            return self.run(jaxprs.evaluate, params["call_jaxpr"], *args)
        if contents.statements and (body := jaxprs.hidden_body(primitive, types, params)):
            return self.run(
                _with_visible_body(body, functools.partial(primitive.bind, **params)), *args
            )
        if contents.sites:
            report_lost(
                contents.sites,
                f"inside `{primitive.name}`, for which there is no rule",
                "Assert on that operation's inputs or result instead.",
            )
            params = jaxprs.map_jaxprs(params, without_assertions)
        return self.forward(primitive, args, params)

    def on_custom_call(self, call: CustomCall) -> Any:
        return RULES[CustomCall](self, call)

    def on_shard_map(self, call: ShardMapCall) -> Any:
        return RULES[ShardMapCall](self, call)

    def _evaluate_check(self, lanes: Shape, varying: frozenset[Hashable]) -> jax.Array:
        passed = all_passed(self.status(), lanes)
        if not manual_axes.tracked_axes():
            return passed
        local = varying | self.scope.diverging
        agreeing = tuple(axis for axis in manual_axes.manual_axes() if axis not in local)
        passed = manual_axes.vary_everywhere(passed)
        if agreeing:
            passed = lax.pmin(passed.astype(jnp.int32), agreeing).astype(bool)
        return manual_axes.assume_varying_only(passed, varying)


def _with_visible_body(body: AnyJaxpr, original: Callable[..., Any]) -> Callable[..., Any]:
    """A primitive's hidden body as ordinary equations, with the primitive's own derivative."""
    function = jax.custom_jvp(lambda *args: jaxprs.evaluate(body, *args))
    function.defjvp(lambda primals, tangents: jax.jvp(original, primals, tangents))
    return function


def _detach(value: jax.Array) -> jax.Array:
    """A value that is safe to keep: outside any gradient, and in no buffer that can be donated."""
    if not isinstance(value, jax.core.Tracer):
        value = jnp.array(value)
    elif jnp.issubdtype(value.dtype, jnp.inexact):
        value = lax.stop_gradient(value)
    return manual_axes.vary_everywhere(value)


@dataclass(frozen=True)
class Program:
    """A traced function of `(args, status)` that returns `(outputs, records)`."""

    jaxpr: AnyJaxpr
    tree: Any

    def __call__(self, args: Sequence[jax.Array], status: Status) -> Result:
        return self.tree.unflatten(jaxprs.evaluate(self.jaxpr, *args, *jax.tree.leaves(status)))

    @property
    def record_types(self) -> list[Record]:
        return self.tree.unflatten(self.jaxpr.out_avals)[1]


StatusTypes = tuple[tuple[Shape, ValueType], ...]


def types_of(status: Status) -> StatusTypes:
    return tuple((shape, jax.typeof(status[shape])) for shape in sorted(status))


def trace_program(
    function: Callable[[list[jax.Array], Status], Result],
    arg_types: Sequence[ValueType],
    status_types: StatusTypes,
) -> Program:
    def flat(*operands: jax.Array) -> Result:
        shapes = [shape for shape, _ in status_types]
        status = dict(zip(shapes, operands[len(arg_types) :], strict=True))
        return function(list(operands[: len(arg_types)]), status)

    return Program(*jaxprs.trace(flat, [*arg_types, *(kind for _, kind in status_types)]))


@jaxprs.cached_on_jaxpr
def rewrite(jaxpr: AnyJaxpr, scope: Scope, status_types: StatusTypes) -> Program:
    """The same computation with its assertions as outputs."""

    def collect(args: list[jax.Array], status: Status) -> Result:
        collector = Collector(scope, status)
        return collector.run(jaxprs.evaluate, jaxpr, *args), collector.records

    return trace_program(collect, jaxprs.input_types(jaxpr), status_types)
