"""Reading the parameters of JAX's higher-order primitives, and binding them with new bodies."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jax._src import ad_checkpoint, pjit, sharding_impls
from jax._src.interpreters import partial_eval
from jax._src.lax.control_flow import conditionals, loops

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr

cond_p = conditionals.cond_p
jit_p = pjit.jit_p
remat_p = ad_checkpoint.remat_p
scan_p = loops.scan_p
while_p = loops.while_p

# Primitives that do nothing but call their `call_jaxpr`.
PLAIN_CALLS = frozenset({"closed_call", "eval_jaxpr"})


def scan_sizes(params: Mapping[str, Any]) -> tuple[int, int]:
    """How many of a scan's operands are constants, and how many are carried."""
    if "num_consts" in params:
        return params["num_consts"], params["num_carry"]
    constants, carry, _ = params["ft_in"].unpack()
    return len(constants), len(carry)


def switch(
    index: Any, branches: Sequence[Callable[..., Any]], args: Any, params: Mapping[str, Any]
) -> Any:
    """`lax.switch` that keeps the platforms of a `lax.platform_dependent`."""
    platforms = params.get("branches_platforms")
    return conditionals._switch_internal(index, branches, args, branches_platforms=platforms)


def bind_jit(body: AnyJaxpr, args: Sequence[Any], params: Mapping[str, Any]) -> list[Any]:
    """Bind a jit's own parameters to a body with further inputs and outputs at the end."""

    def padded(name: str, filler: Any, size: int) -> tuple[Any, ...]:
        return (*params[name], *[filler] * (size - len(params[name])))

    inputs, outputs = len(args), len(body.out_avals)
    changes = {
        "jaxpr": body,
        "in_shardings": padded("in_shardings", sharding_impls.UNSPECIFIED, inputs),
        "out_shardings": padded("out_shardings", sharding_impls.UNSPECIFIED, outputs),
        "in_layouts": padded("in_layouts", None, inputs),
        "out_layouts": padded("out_layouts", None, outputs),
        "donated_invars": padded("donated_invars", False, inputs),
    }
    return jit_p.bind(*args, **{**params, **changes})


def bind_remat(body: AnyJaxpr, args: Sequence[Any], params: Mapping[str, Any]) -> list[Any]:
    """As `bind_jit`, for a checkpoint."""
    prevent_cse = params["prevent_cse"]
    if isinstance(prevent_cse, tuple):
        added = (False,) * (len(args) - len(prevent_cse))
        prevent_cse = (False,) * len(body.consts) + prevent_cse + added
    changes = {
        "jaxpr": partial_eval.convert_constvars_jaxpr(body.jaxpr),
        "prevent_cse": prevent_cse,
    }
    return remat_p.bind(*body.consts, *args, **{**params, **changes})
