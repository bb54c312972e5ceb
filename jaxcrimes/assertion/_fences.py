"""Keeping compile time linear when many assertions watch one chain of cheap operations.

XLA's CPU backend recomputes such a chain from its start in every kernel that reads from it, so n
assertions cost n squared. It drops `optimization_barrier` before it fuses, but it cannot fuse
through a conditional, so one is put into the chain every few assertions.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.control_flow import jit_p

ASSERTIONS_BETWEEN_FENCES = 8
# A fence copies its value.
_MOST_ELEMENTS = 4096


def _opaque_identity(value: jax.Array) -> jax.Array:
    is_first, again = lax.optimization_barrier((True, value))
    return lax.cond(is_first, lambda x, _: x, lambda _, x: x, value, again)


_fence_p = Primitive("fusion_fence")
_fence_p.def_impl(lambda value: value)
_fence_p.def_abstract_eval(lambda value_type: value_type)
mlir.register_lowering(_fence_p, lambda context, value: [value])
mlir.register_lowering(_fence_p, mlir.lower_fun(_opaque_identity, multiple_results=False), "cpu")
batching.defvectorized(_fence_p)
ad.deflinear2(_fence_p, lambda cotangent, _: [_fence_p.bind(cotangent)])


def _suits(value: object) -> bool:
    if not isinstance(value, jax.core.Tracer):
        return False
    kind = jax.typeof(value)
    if not isinstance(kind, jax.core.ShapedArray) or not jnp.issubdtype(kind.dtype, jnp.number):
        return False
    size = math.prod(kind.shape)
    return isinstance(size, int) and size <= _MOST_ELEMENTS and kind.sharding.mesh.empty


def main_primitive(primitive: Primitive, params: dict[str, Any]) -> Primitive:
    """What an operation does. One of `jax.numpy` is a jit that first converts and broadcasts."""
    steps = jaxprs.opened(params["jaxpr"]).eqns if primitive is jit_p else []
    return steps[-1].primitive if 0 < len(steps) <= 3 else primitive


class Fences:
    """Swaps the operands of an operation, now and then, for fenced copies."""

    def __init__(self) -> None:
        self._assertions_at_last = 0
        # By id. Holding the original keeps its id from being reused.
        self._copies: dict[int, tuple[jax.Array, jax.Array]] = {}

    def apply(
        self,
        primitive: Primitive,
        args: Sequence[jax.Array],
        params: dict[str, Any],
        assertions_so_far: int,
    ) -> Sequence[jax.Array]:
        if self._copies:
            args = [self._copies.get(id(arg), (arg, arg))[1] for arg in args]
        if assertions_so_far - self._assertions_at_last < ASSERTIONS_BETWEEN_FENCES:
            return args
        if main_primitive(primitive, params) is lax.dot_general_p:
            self._assertions_at_last = assertions_so_far  # A product ends a fused chain itself.
            return args
        fenced = {id(arg): (arg, _fence_p.bind(arg)) for arg in args if _suits(arg)}
        if not fenced:
            return args
        self._copies, self._assertions_at_last = fenced, assertions_so_far
        return self.apply(primitive, args, params, assertions_so_far)
