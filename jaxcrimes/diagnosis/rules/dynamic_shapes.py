"""Crime 4: a traced value decides the shape of an array."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import contains, quote
from jaxcrimes.evidence.errors.failure import CONVERSIONS, Demand, Failure

_RULE = "JAX must know every shape while it traces."
_KEEP_SHAPE = (
    "Keep every element, so that the shape stays the same, and neutralise the unwanted ones: "
    "`jnp.where` can do that, and reductions take `where=`."
)
_FIXED_SIZE = (
    "Give it the largest size that can occur, as a Python number, and mask the part that you do "
    "not need with `jnp.arange(size) < count`."
)
_FIXED_AXIS = "Give the axis as a Python number, or choose among the calls with `jax.lax.switch`."
# The number of results depends on the data, unless this keyword fixes it.
_COUNTING = {
    **dict.fromkeys(("where", "nonzero", "flatnonzero", "argwhere", "extract", "compress"), "size"),
    **dict.fromkeys(("unique", "unique_values", "unique_counts", "unique_inverse"), "size"),
    **dict.fromkeys(("unique_all", "setdiff1d", "union1d", "intersect1d", "setxor1d"), "size"),
    **{f"segment_{kind}": "num_segments" for kind in ("sum", "prod", "max", "min")},
    "bincount": "length",
    "repeat": "total_repeat_length",
    "trim_zeros": None,
    "delete": None,
}
_SIZED = {
    *("zeros", "ones", "empty", "eye", "identity", "arange", "reshape", "tile", "repeat"),
    *("broadcast_to", "pad", "split", "array_split", "top_k", "one_hot", "resize", "tri"),
}


@rule("boolean-mask", on=Failure, rank=3)
def boolean_mask(failure: Failure) -> Mistake | None:
    if failure.demand is not Demand.MASK:
        return None
    if isinstance(failure.node, ast.Subscript):
        index = failure.node.slice
        masks = (part for part in getattr(index, "elts", ()) if failure.scope.tracers_in(part))
        message = (
            f"The length of {quote(failure.node)} depends on how many elements of "
            f"{quote(next(masks, index))} are true. {_RULE}"
        )
        return on_failing_line(failure, message, _KEEP_SHAPE)
    message = f"A boolean index selects a number of elements that depends on its values. {_RULE}"
    is_update = failure.node is not None and ".at[" in ast.unparse(failure.node)
    fix = "Choose each element with `jnp.where(mask, new, old)`." if is_update else _KEEP_SHAPE
    return on_failing_line(failure, message, fix)


@rule("traced-slice", on=Failure, rank=3)
def traced_slice(failure: Failure) -> Mistake | None:
    subscripts = (node for node in failure.nodes if isinstance(node, ast.Subscript))
    found = (_traced_bounds(failure, node) for node in subscripts if failure.demand)
    return next(filter(None, found), None)


@rule("data-dependent-count", on=Failure, rank=3)
def data_dependent_count(failure: Failure) -> Mistake | None:
    if not (failure.demand and failure.call and failure.called in _COUNTING):
        return None
    if failure.library not in ("jax", ""):
        return None
    keyword = _COUNTING[failure.called]
    if keyword and any(given.arg == keyword for given in failure.call.keywords):
        return None  # It has been given, and is itself traced.
    fix = f"Give it `{keyword}=`, the most results that can occur, and it pads the rest."
    return on_failing_line(
        failure,
        f"How many results {quote(failure.call.func)} gives depends on the values in "
        f"{failure.traced_name()}. {_RULE}",
        fix if keyword else _KEEP_SHAPE,
    )


@rule("traced-size", on=Failure, rank=3)
def traced_size(failure: Failure) -> Mistake | None:
    sized = _sizing_call(failure) if failure.demand else None
    if sized is None and failure.demand is not Demand.SIZE:
        return None
    what = quote(sized.func) if sized else "this"
    size = failure.traced_name(otherwise="a traced value")
    message = f"The shape that {what} makes depends on {size}. {_RULE}"
    axes = [given.value for given in sized.keywords if given.arg == "axis"] if sized else []
    fix = _FIXED_AXIS if any(map(failure.scope.tracers_in, axes)) else _FIXED_SIZE
    return on_failing_line(failure, message, fix, at=sized)


def _traced_bounds(failure: Failure, subscript: ast.Subscript) -> Mistake | None:
    parts = subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]
    for part in (part for part in parts if isinstance(part, ast.Slice)):
        failed_here = subscript is failure.node and failure.scope.tracers_in(part)
        converts = failure.called in CONVERSIONS and contains(part, failure.nodes[0])
        if failed_here or converts:
            message = (
                f"The bounds of {quote(subscript)} are traced, and they set its length. {_RULE}"
            )
            fix = (
                "For a window of fixed length that moves, use `jax.lax.dynamic_slice`. For a "
                "length that varies, keep the whole array and mask it with "
                "`jnp.arange(len(x)) < count`."
            )
            return on_failing_line(failure, message, fix, at=subscript)
    return None


def _sizing_call(failure: Failure) -> ast.Call | None:
    """The call that wanted the value as a size: the failing one, or one around `int(...)`."""
    call, name = failure.call, failure.called
    if call is None:
        return None
    if name in CONVERSIONS:
        outer = next((node for node in failure.nodes[1:] if isinstance(node, ast.Call)), None)
        return outer if failure.scope.api_name(outer) in _SIZED else None
    if failure.demand is Demand.SIZE or (name in _SIZED and failure.demand is Demand.INDEX):
        return call
    # JAX's own functions ask for a real value only where it sets a shape, or as a flag.
    asked_by_jax = (
        not failure.inside_library and failure.library in ("jax", "") and failure.shows_jax
    )
    if failure.demand is Demand.STATIC:
        return call if name and failure.library == "jax" else None
    if asked_by_jax and (failure.demand in (Demand.NUMBER, Demand.INDEX) or name in _SIZED):
        return call
    return None
