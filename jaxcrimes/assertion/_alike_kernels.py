"""Keeping compile time low when many assertions differ only in a bound or an index.

Each assertion's outputs get kernels of their own, and XLA's CPU backend takes about 10 ms for one
unless it has compiled another just like it. A scalar constant is part of its kernel, so here the
constants of comparisons and of reading one element are made to arrive as data.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from jaxcrimes._jax_compat.manual_axes import manual_axes
from jaxcrimes.assertion._fences import main_primitive

# A function with fewer is left as it was written.
FEWEST_ASSERTIONS = 8
_COMPARISONS = frozenset({lax.lt_p, lax.le_p, lax.gt_p, lax.ge_p, lax.eq_p, lax.ne_p})


def _from_array(
    context: mlir.LoweringRuleContext, *numbers: Any, values: tuple[float, ...]
) -> list[Any]:
    # An array of equal elements would count as a scalar.
    array = mlir.ir_constant(np.array([*values, not values[0]], context.avals_out[0].dtype))
    hidden = stablehlo.OptimizationBarrierOp([array]).results[0]
    slices = (stablehlo.slice(hidden, [place], [place + 1], [1]) for place in range(len(values)))
    return [stablehlo.reshape(numbers[0].type, one) for one in slices]


# Its operands are constants of one type, and `values` holds the same as Python numbers.
_as_data_p = Primitive("numbers_as_data")
_as_data_p.multiple_results = True
_as_data_p.def_impl(lambda *numbers, values: numbers)
_as_data_p.def_abstract_eval(lambda *types, values: types)
mlir.register_lowering(_as_data_p, lambda context, *numbers, values: numbers)
mlir.register_lowering(_as_data_p, _from_array, "cpu")


def _as_data(value: Any) -> Any:
    if isinstance(value, jax.Array) or np.ndim(value):
        return value
    return _as_data_p.bind(value, values=(np.asarray(value).item(),))[0]


def with_constants_as_data(
    primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
) -> tuple[Primitive, Sequence[jax.Array], dict[str, Any]]:
    """An operation that gives the same result as this one."""
    traced = [jax.typeof(arg) for arg in args if isinstance(arg, jax.core.Tracer)]
    if primitive is lax.slice_p:
        starts, limits = params["start_indices"], params["limit_indices"]
        is_static = bool(starts) and all(type(place) is int for place in (*starts, *limits))
        if is_static and _on_one_device(traced) and all(np.subtract(limits, starts) == 1):
            indices = _as_data_p.bind(*map(np.int32, starts), values=tuple(starts))
            return lax.dynamic_slice_p, [*args, *indices], {"slice_sizes": (1,) * len(starts)}
    elif main_primitive(primitive, params) in _COMPARISONS and _on_one_device(traced):
        args = list(map(_as_data, args))
    return primitive, args, params


def _on_one_device(types: Sequence[Any]) -> bool:
    arrays = [kind for kind in types if isinstance(kind, jax.core.ShapedArray)]
    return bool(arrays) and all(kind.sharding.mesh.empty for kind in arrays) and not manual_axes()
