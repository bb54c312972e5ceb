"""A trace that sees every primitive but has no tracers, so concrete values stay concrete."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jax._src import config, core

from jaxcrimes._jax_compat.custom_rules import CustomCall
from jaxcrimes._jax_compat.manual_axes import ShardMapCall


def bind_unfolded(primitive: core.Primitive, *args: Any, **params: Any) -> Any:
    """Bind a primitive that `jax.ensure_compile_time_eval` must not evaluate away."""
    with config.eager_constant_folding(False):
        return primitive.bind(*args, **params)


class PassThroughTrace(core.Trace):
    """Hands everything to the trace that was current when it was made.

    Subclasses fill in the hooks, which run with that parent as the current trace.
    """

    def __init__(self) -> None:
        super().__init__()
        with core.take_current_trace() as parent:
            self.parent_trace: Any = parent
        self.requires_low = self.parent_trace.requires_low
        # Flax refuses to mutate a module at another trace level, and this is no new level.
        self._weakref = self.parent_trace._weakref

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with core.set_current_trace(self):
            return function(*args, **kwargs)

    @property
    def is_eager(self) -> bool:
        """Whether nothing outside can stage, batch or differentiate what passes through."""
        trace = self.parent_trace
        while isinstance(trace, PassThroughTrace):
            trace = trace.parent_trace
        return isinstance(trace, core.EvalTrace)

    def forward(self, primitive: Any, args: Sequence[Any], params: dict[str, Any]) -> Any:
        types = tuple(map(core.typeof, args))
        with core.take_current_trace():
            return primitive.bind_with_trace(self.parent_trace, args, types, params)

    def on_primitive(self, primitive: Any, args: Sequence[Any], params: dict[str, Any]) -> Any:
        raise NotImplementedError

    def on_custom_call(self, call: CustomCall) -> Any:
        raise NotImplementedError

    def on_shard_map(self, call: ShardMapCall) -> Any:
        raise NotImplementedError

    def stage_value(self, val: Any) -> Any:
        return self.parent_trace.stage_value(val)

    def cur_qdd(self, value: Any) -> Any:
        return self.parent_trace.cur_qdd(value)

    def process_primitive(self, primitive: Any, tracers: Any, params: Any, /) -> Any:
        with core.set_current_trace(self.parent_trace):
            return self.on_primitive(primitive, tracers, params)

    def process_call(self, primitive: Any, function: Any, tracers: Any, params: Any, /) -> Any:
        return self.run(function.call_wrapped, *tracers)

    def process_custom_jvp_call(
        self, primitive: Any, primal: Any, jvp: Any, tracers: Any, /, **params: Any
    ) -> Any:
        with core.set_current_trace(self.parent_trace):
            return self.on_custom_call(CustomCall(primitive, primal, (jvp,), tracers, params))

    def process_custom_vjp_call(
        self, primitive: Any, primal: Any, fwd: Any, bwd: Any, tracers: Any, /, **params: Any
    ) -> Any:
        with core.set_current_trace(self.parent_trace):
            return self.on_custom_call(CustomCall(primitive, primal, (fwd, bwd), tracers, params))

    def process_shard_map(self, primitive: Any, body: Any, args: Any, /, **params: Any) -> Any:
        with core.set_current_trace(self.parent_trace):
            return self.on_shard_map(ShardMapCall(primitive, body, args, params))
