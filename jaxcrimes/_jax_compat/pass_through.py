"""A trace that sees every primitive but has no tracers, so concrete values stay concrete."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import jax
from jax.extend.core import (
    Primitive,
    get_opaque_trace_state,
    set_current_trace,
    take_current_trace,
)
from jax.extend.linear_util import WrappedFun

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.custom_rules import CustomCall
from jaxcrimes._jax_compat.manual_axes import ShardMapCall


@capability(
    "assertions-at-compile-time",
    without="An assertion on constants inside jax.ensure_compile_time_eval is refused.",
)
def constant_folding() -> Callable[[bool], AbstractContextManager[None]]:
    switch = private("config", "eager_constant_folding")
    marker = Primitive("marker")
    marker.multiple_results = True
    marker.def_abstract_eval(lambda: [])

    def bind_marker() -> None:
        with jax.ensure_compile_time_eval(), switch(False):
            marker.bind()

    jaxprs.trace(bind_marker, [])  # Folding the marker would raise, as it cannot be evaluated.
    return switch


@capability(
    "assertions-around-flax",
    without="Inside with_runtime_assertions, Flax refuses modules that were made outside.",
)
def shared_trace_level() -> Callable[[jax.core.Trace, jax.core.Trace], None]:
    """Flax mutates a module only at the trace level that made it, so a trace may need to hide."""

    def share(trace: jax.core.Trace, parent: jax.core.Trace) -> None:
        trace._weakref = parent._weakref

    trace, outside = jax.core.Trace(), get_opaque_trace_state()
    share(trace, current_trace())
    with set_current_trace(trace):
        require(get_opaque_trace_state() == outside, "tells trace levels by that reference")
    return share


def current_trace() -> jax.core.Trace:
    with take_current_trace() as trace:
        return trace


def is_staging() -> bool:
    """Whether operations go straight into a jaxpr, with no transformation in between."""
    kinds = []
    jaxprs.trace(lambda: kinds.append(type(current_trace())), [])
    return isinstance(current_trace(), kinds[0])


def bind_unfolded(primitive: Primitive, *args: Any, **params: Any) -> Any:
    """Bind a primitive that `jax.ensure_compile_time_eval` should not evaluate away."""
    folding = constant_folding.get()
    with nullcontext() if folding is None else folding(False):
        return primitive.bind(*args, **params)


class PassThroughTrace(jax.core.Trace):
    """Hands everything to the trace that was current when it was made.

    Subclasses fill in the hooks, which run with that parent as the current trace.
    """

    def __init__(self) -> None:
        super().__init__()
        self.parent_trace: Any = current_trace()
        self.requires_low = self.parent_trace.requires_low
        if share_level := shared_trace_level.get():
            share_level(self, self.parent_trace)

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with set_current_trace(self):
            return function(*args, **kwargs)

    @property
    def is_eager(self) -> bool:
        """Whether nothing outside can stage, batch or differentiate what passes through."""
        trace = self.parent_trace
        while isinstance(trace, PassThroughTrace):
            trace = trace.parent_trace
        with jax.core.eval_context():
            return trace is current_trace()

    def forward(
        self, primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
    ) -> Any:
        types = tuple(map(jax.typeof, args))
        with take_current_trace():
            return primitive.bind_with_trace(self.parent_trace, args, types, params)

    def on_primitive(
        self, primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
    ) -> Any:
        raise NotImplementedError

    def on_custom_call(self, call: CustomCall) -> Any:
        raise NotImplementedError

    def on_shard_map(self, call: ShardMapCall) -> Any:
        raise NotImplementedError

    def stage_value(self, val: Any) -> Any:
        return self.parent_trace.stage_value(val)

    def cur_qdd(self, value: Any) -> Any:
        return self.parent_trace.cur_qdd(value)

    def process_primitive(
        self, primitive: Primitive, tracers: Sequence[jax.Array], params: dict[str, Any], /
    ) -> Any:
        with set_current_trace(self.parent_trace):
            return self.on_primitive(primitive, tracers, params)

    def process_call(
        self,
        primitive: Primitive,
        function: WrappedFun,
        tracers: Sequence[jax.Array],
        params: Any,
        /,
    ) -> Any:
        return self.run(function.call_wrapped, *tracers)

    def process_custom_jvp_call(
        self,
        primitive: Primitive,
        primal: WrappedFun,
        jvp: WrappedFun,
        tracers: Sequence[jax.Array],
        /,
        **params: Any,
    ) -> Any:
        with set_current_trace(self.parent_trace):
            return self.on_custom_call(CustomCall(primitive, primal, (jvp,), tracers, params))

    def process_custom_vjp_call(
        self,
        primitive: Primitive,
        primal: WrappedFun,
        fwd: WrappedFun,
        bwd: WrappedFun,
        tracers: Sequence[jax.Array],
        /,
        **params: Any,
    ) -> Any:
        with set_current_trace(self.parent_trace):
            return self.on_custom_call(CustomCall(primitive, primal, (fwd, bwd), tracers, params))

    def process_shard_map(
        self,
        primitive: Primitive,
        body: Callable[..., Any],
        args: Sequence[jax.Array],
        /,
        **params: Any,
    ) -> Any:
        with set_current_trace(self.parent_trace):
            return self.on_shard_map(ShardMapCall(primitive, body, args, params))
