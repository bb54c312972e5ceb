"""Crime 4: a traced value decides the shape of an array."""

from __future__ import annotations

import ast

import jax
import jax.numpy as jnp

from jaxcrimes.diagnosis.demands import (
    NO_VALUE,
    SIZED,
    is_asked_by_jax,
    purpose_of,
    refused_argument,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.arguments import Argument
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Demand, Failure

_RULE = "JAX must know every shape while it traces."
_KEEP_SHAPE = (
    "Keep every element, so that the shape stays the same, and neutralise the unwanted ones: "
    "`jnp.where` can do that, and reductions take `where=`."
)
_FIXED_SIZE = (
    "Give it the largest size that can occur, as a Python number, and mask the part that you do "
    "not need with `jnp.arange(size) < count`."
)
_FIXED_OPTION = "Give it as a Python number, or choose among the calls with `jax.lax.switch`."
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
_SIZE_PARAMETERS = {
    *("shape", "size", "length", "num", "num_segments", "total_repeat_length", "slice_size"),
    *("slice_sizes", "new_sizes", "n", "bins"),
}


@rule("boolean-mask", on=Failure, evidence=Evidence.VALUES)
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
    is_update = failure.called in ("set", "add", "subtract", "multiply", "divide", "min", "max")
    fix = "Choose each element with `jnp.where(mask, new, old)`." if is_update else _KEEP_SHAPE
    return on_failing_line(failure, message, fix)


@rule("traced-slice", on=Failure, evidence=Evidence.VALUES)
def traced_slice(failure: Failure) -> Mistake | None:
    if (use := purpose_of(failure)) is None or not isinstance(use.node, ast.Subscript):
        return None
    return on_failing_line(
        failure,
        f"The bounds of {quote(use.node)} are traced, and they set its length. {_RULE}",
        "For a window of fixed length that moves, use `jax.lax.dynamic_slice`. For a length that "
        "varies, keep the whole array and mask it with `jnp.arange(len(x)) < count`.",
        at=use.node if use.node in failure.nodes else None,
    )


@rule("data-dependent-count", on=Failure, evidence=Evidence.VALUES)
def data_dependent_count(failure: Failure) -> Mistake | None:
    if not (failure.call and _counts_results(failure)):
        return None
    keyword = _COUNTING[failure.called]
    fix = f"Give it `{keyword}=`, the most results that can occur, and it pads the rest."
    return on_failing_line(
        failure,
        f"How many results {quote(failure.call.func)} gives depends on the values in "
        f"{failure.traced_name()}. {_RULE}",
        fix if keyword else _KEEP_SHAPE,
    )


def _counts_results(failure: Failure) -> bool:
    """Not if the number of results has been given, and is itself traced."""
    call = failure.user_call if failure.demand and failure.called in _COUNTING else None
    if call is None or failure.library not in ("jax", ""):
        return False
    return call.argument(_COUNTING[failure.called] or "size") is None


@rule("traced-size", on=Failure, evidence=Evidence.VALUES)
def traced_size(failure: Failure) -> Mistake | None:
    if failure.demand is Demand.MASK or _counts_results(failure) or failure.called == "scan":
        return None
    use, given = purpose_of(failure), refused_argument(failure)
    sized = use.node if use else failure.call
    name = use.scope.api_name(sized) if use else failure.called
    what = quote(sized.func) if isinstance(sized, ast.Call) else "this"
    size = failure.traced_name(otherwise="a traced value")
    parameter = given.parameter if given else ""
    is_sized = name in SIZED and bool(
        use or is_asked_by_jax(failure) or failure.demand is Demand.INDEX
    )
    is_sized |= parameter in _SIZE_PARAMETERS or (failure.demand is Demand.SIZE and not use)
    if given and (parameter == "axis" or not is_sized):
        return _traced_integer_option(failure, given, what)
    if not is_sized:
        return None
    message = f"The shape that {what} makes depends on {size}. {_RULE}"
    return on_failing_line(failure, message, _FIXED_SIZE, sized if sized in failure.nodes else None)


def _traced_integer_option(failure: Failure, given: Argument, called: str) -> Mistake | None:
    """Such as an axis. A flag or a float sets no shape."""
    traced = [leaf.value for leaf in given.leaves if isinstance(leaf.value, jax.core.Tracer)]
    if not all(jnp.issubdtype(each.dtype, jnp.integer) for each in traced):
        return None
    name = given.expression.text if given.expression else given.name
    message = f"`{name}` is the `{given.parameter}` of {called}, and {NO_VALUE}."
    return on_failing_line(failure, message, _FIXED_OPTION)
