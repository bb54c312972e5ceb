"""Reading the parameters of JAX's higher-order primitives, and binding them with new bodies."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import jax
from jax import lax
from jax.extend.core import JaxprEqn, Primitive, set_current_trace
from jax.extend.core.primitives import cond_p, jit_p, remat_p

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr

_Result = TypeVar("_Result")
scan_p, while_p = lax.scan_p, lax.while_p

# Primitives that do nothing but call their `call_jaxpr`.
PLAIN_CALLS = frozenset({"closed_call", "eval_jaxpr"})


def scan_sizes(params: Mapping[str, Any]) -> tuple[int, int]:
    """How many of a scan's operands are constants, and how many are carried."""
    if "num_consts" in params:
        return params["num_consts"], params["num_carry"]
    constants, carry, _ = params["ft_in"].unpack()
    return len(constants), len(carry)


def intercept(
    primitive: Primitive,
    applies: Callable[[Mapping[str, Any]], bool],
    instead: Callable[[Primitive, Sequence[jax.Array], dict[str, Any]], list[jax.Array]],
) -> None:
    """Where `applies(params)`, run `instead` before any transformation sees the primitive.

    It must not apply to what `instead` binds.
    """
    stock = primitive.bind_with_trace

    @primitive.def_bind_with_trace
    def bind(trace: jax.core.Trace, args: Sequence[jax.Array], types: Any, params: Any) -> Any:
        with set_current_trace(trace):
            if applies(params):
                return instead(primitive, args, params)
        return stock(trace, args, types, params)


def switch(
    index: jax.Array,
    branches: Sequence[Callable[..., _Result]],
    args: Sequence[jax.Array],
    params: Mapping[str, Any],
) -> _Result:
    """`lax.switch` that keeps the platforms of a `lax.platform_dependent`."""
    if (platforms := params.get("branches_platforms")) is None:
        return lax.switch(index, branches, *args)

    def with_platforms(eqn: JaxprEqn) -> JaxprEqn:
        if eqn.primitive is not cond_p:
            return eqn
        return eqn.replace(params={**eqn.params, "branches_platforms": platforms})

    traced, tree = jaxprs.trace(lambda: lax.switch(index, branches, *args), [])
    return tree.unflatten(jaxprs.evaluate(jaxprs.map_equations(traced, with_platforms)))


@functools.cache
def _unspecified_sharding() -> object:
    """What a jit's parameters hold for an argument with no sharding of its own."""
    traced, _ = jaxprs.trace(jax.jit(lambda x: x), [jax.core.ShapedArray((), bool)])
    return traced.eqns[0].params["in_shardings"][0]


def bind_jit(
    body: AnyJaxpr, args: Sequence[jax.Array], params: Mapping[str, Any]
) -> list[jax.Array]:
    """Bind a jit's own parameters to a body with further inputs and outputs at the end."""

    def padded(name: str, filler: object, size: int) -> tuple[object, ...]:
        return (*params[name], *[filler] * (size - len(params[name])))

    inputs, outputs = len(args), len(body.out_avals)
    changes = {
        "jaxpr": body,
        "in_shardings": padded("in_shardings", _unspecified_sharding(), inputs),
        "out_shardings": padded("out_shardings", _unspecified_sharding(), outputs),
        "in_layouts": padded("in_layouts", None, inputs),
        "out_layouts": padded("out_layouts", None, outputs),
        "donated_invars": padded("donated_invars", False, inputs),
    }
    return jit_p.bind(*args, **{**params, **changes})


def bind_remat(
    body: AnyJaxpr, args: Sequence[jax.Array], params: Mapping[str, Any]
) -> list[jax.Array]:
    """As `bind_jit`, for a checkpoint."""
    prevent_cse = params["prevent_cse"]
    if isinstance(prevent_cse, tuple):
        added = (False,) * (len(args) - len(prevent_cse))
        prevent_cse = (False,) * len(body.consts) + prevent_cse + added
    changes = {"jaxpr": jaxprs.with_constants_as_inputs(body), "prevent_cse": prevent_cse}
    return remat_p.bind(*body.consts, *args, **{**params, **changes})
