"""Cheaper `all`, `any`, `max` and `min` for the assertions in a loop's body.

XLA's CPU backend reduces element by element, and in several kernels above 32 elements, which can
cost more than the rest of a small loop body. Combining the two halves of the array until one
element is left gives the same answer in vectorised code.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import jax
from jax import lax
from jax.extend.core import JaxprEqn, Primitive, Var
from jax.interpreters import ad, batching, mlir

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, ValueType
from jaxcrimes._jax_compat.manual_axes import manual_axes
from jaxcrimes.assertion._primitives import assert_p

# Smaller arrays get one kernel anyway, and the code for larger ones would be slow to compile.
_SIZES = range(33, 1025)

# The order of a sum or a product changes its rounding, so they do not qualify.
_OPERATIONS: dict[str, tuple[Callable[..., jax.Array], Callable[..., jax.Array]]] = {
    "reduce_and": (lax.reduce_and, lax.bitwise_and),
    "reduce_or": (lax.reduce_or, lax.bitwise_or),
    "reduce_max": (lax.reduce_max, lax.max),
    "reduce_min": (lax.reduce_min, lax.min),
}


def _plain(values: jax.Array, *, name: str) -> jax.Array:
    return _OPERATIONS[name][0](values, range(values.ndim))


def _halving(values: jax.Array, *, name: str) -> jax.Array:
    values = values.ravel()
    while values.size > 1:
        half = (values.size + 1) // 2  # The middle element may count twice, which changes nothing.
        values = _OPERATIONS[name][1](values[:half], values[-half:])
    return values[0]


def _batch(args: Sequence[jax.Array], dims: Sequence[int], *, name: str) -> tuple[jax.Array, int]:
    return jax.vmap(lambda values: _plain(values, name=name), dims[0])(args[0]), 0


def _differentiate(
    primals: Sequence[jax.Array], tangents: object, *, name: str
) -> tuple[jax.Array, ad.Zero]:
    result = _halving_p.bind(*primals, name=name)
    return result, ad.Zero(jax.typeof(result).to_tangent_aval())


_halving_p = Primitive("reduce_by_halving")
_halving_p.def_impl(_plain)
_halving_p.def_abstract_eval(
    lambda values, *, name: jax.core.ShapedArray((), values.dtype, weak_type=values.weak_type)
)
mlir.register_lowering(_halving_p, mlir.lower_fun(_plain, multiple_results=False))
mlir.register_lowering(_halving_p, mlir.lower_fun(_halving, multiple_results=False), "cpu")
batching.primitive_batchers[_halving_p] = _batch
ad.primitive_jvps[_halving_p] = _differentiate


def _suits(value_type: ValueType, axes: Sequence[int]) -> bool:
    size = math.prod(value_type.shape)
    on_one_device = value_type.sharding.mesh.empty and not manual_axes()
    return (
        isinstance(size, int) and size in _SIZES and len(axes) == value_type.ndim and on_one_device
    )


def all_in_loop(flags: jax.Array, axes: tuple[int, ...]) -> jax.Array:
    if _suits(jax.typeof(flags), axes):
        return _halving_p.bind(flags, name="reduce_and")
    return lax.reduce_and(flags, axes)


@jaxprs.cached_on_jaxpr
def with_cheap_reductions(body: AnyJaxpr) -> AnyJaxpr:
    """Replace the reductions that only assertions read, so results and gradients are untouched."""
    needed = {value for value in jaxprs.opened(body).outvars if isinstance(value, Var)}
    for eqn in reversed(jaxprs.opened(body).eqns):
        if eqn.primitive is not assert_p and (eqn.effects or not needed.isdisjoint(eqn.outvars)):
            needed.update(value for value in eqn.invars if isinstance(value, Var))

    def change(eqn: JaxprEqn) -> JaxprEqn:
        name = eqn.primitive.name
        if name not in _OPERATIONS or eqn.outvars[0] in needed:
            return eqn
        if not _suits(eqn.invars[0].aval, eqn.params["axes"]):
            return eqn
        return eqn.replace(primitive=_halving_p, params={"name": name})

    return jaxprs.map_equations(body, change)
