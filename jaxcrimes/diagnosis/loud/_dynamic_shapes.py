"""Crime 4: a traced value decides the shape of an array."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis._syntax import called_name, contains, quote
from jaxcrimes.diagnosis.loud._scene import Demand, Scene
from jaxcrimes.records import Finding

_RULE = "JAX must know every shape while it traces."
_KEEP_SHAPE = (
    "Keep every element, so that the shape stays the same, and neutralise the unwanted ones: "
    "`jnp.where` can do that, and reductions take `where=`."
)
_FIXED_SIZE = (
    "Give it the largest size that can occur, as a Python number, and mask the part that you do "
    "not need with `jnp.arange(size) < count`."
)
# The number of results depends on the data, unless `size=` fixes it.
_COUNTING = {
    *("where", "nonzero", "flatnonzero", "argwhere", "extract", "compress", "trim_zeros"),
    *("unique", "unique_values", "unique_counts", "unique_inverse", "unique_all", "bincount"),
    *("setdiff1d", "union1d", "intersect1d", "setxor1d", "delete"),
}
_SIZED = {
    *("zeros", "ones", "empty", "eye", "identity", "arange", "reshape", "tile", "repeat"),
    *("broadcast_to", "pad", "split", "array_split", "top_k", "one_hot", "resize", "tri"),
}
_CONVERSIONS = {"int", "float", "bool", "complex", "item", "tolist", "round"}


def rule(scene: Scene) -> Finding | None:
    if scene.demand is None:
        return None
    if scene.demand is Demand.MASK:
        return _boolean_mask(scene)
    for node in scene.nodes:
        if isinstance(node, ast.Subscript) and (found := _traced_slice(scene, node)):
            return found
    name = called_name(scene.call)
    if scene.call and name in _COUNTING and scene.library in ("jax", ""):
        keyword = "length" if name == "bincount" else "size"
        return scene.finding(
            "dynamic-shapes",
            f"How many results {quote(scene.call.func)} gives depends on the values in "
            f"{scene.traced_name()}. {_RULE}",
            f"Give it `{keyword}=`, the most results that can occur, and it pads the rest. "
            "Or keep a mask in place of the indices.",
        )
    sized = _sizing_call(scene)
    if sized is None and scene.demand is not Demand.SIZE:
        return None
    what = quote(sized.func) if sized else "this"
    size = scene.traced_name(otherwise="a traced value")
    message = f"The shape that {what} makes depends on {size}. {_RULE}"
    return scene.finding("dynamic-shapes", message, _FIXED_SIZE, at=sized)


def _boolean_mask(scene: Scene) -> Finding:
    if isinstance(scene.node, ast.Subscript):
        message = (
            f"The length of {quote(scene.node)} depends on how many elements of "
            f"{quote(scene.node.slice)} are true. {_RULE}"
        )
        return scene.finding("dynamic-shapes", message, _KEEP_SHAPE)
    message = f"A boolean index selects a number of elements that depends on its values. {_RULE}"
    is_update = scene.node is not None and ".at[" in ast.unparse(scene.node)
    fix = "Choose each element with `jnp.where(mask, new, old)`." if is_update else _KEEP_SHAPE
    return scene.finding("dynamic-shapes", message, fix)


def _traced_slice(scene: Scene, subscript: ast.Subscript) -> Finding | None:
    parts = subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]
    for part in (part for part in parts if isinstance(part, ast.Slice)):
        failed_here = subscript is scene.node and scene.scope.tracers_in(part)
        converts = called_name(scene.call) in _CONVERSIONS and contains(part, scene.nodes[0])
        if failed_here or converts:
            message = (
                f"The bounds of {quote(subscript)} are traced, and they set its length. {_RULE}"
            )
            fix = (
                "For a window of fixed length that moves, use `jax.lax.dynamic_slice`. For a "
                "length that varies, keep the whole array and mask it with "
                "`jnp.arange(len(x)) < count`."
            )
            return scene.finding("dynamic-shapes", message, fix, at=subscript)
    return None


def _sizing_call(scene: Scene) -> ast.Call | None:
    """The call that wanted the value as a size: the failing one, or one around `int(...)`."""
    call, name = scene.call, called_name(scene.call)
    if call is None:
        return None
    if name in _CONVERSIONS:
        outer = next((node for node in scene.nodes[1:] if isinstance(node, ast.Call)), None)
        return outer if called_name(outer) in _SIZED else None
    if scene.demand is Demand.SIZE or (name in _SIZED and scene.demand is Demand.INDEX):
        return call
    # JAX's own functions ask for a real value only where it sets a shape, or as a flag.
    asked_by_jax = not scene.inside_library and scene.library in ("jax", "") and scene.inner_frames
    if scene.demand is Demand.STATIC:
        return call if scene.library == "jax" and "jax.numpy" in scene.text else None
    if asked_by_jax and (scene.demand in (Demand.NUMBER, Demand.INDEX) or name in _SIZED):
        return call
    return None
