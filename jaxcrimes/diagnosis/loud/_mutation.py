"""Crime 5: an assignment into something that cannot change."""

from __future__ import annotations

import ast
import dataclasses

import jax

from jaxcrimes.diagnosis._syntax import UNKNOWN, quote
from jaxcrimes.diagnosis.loud._scene import Scene
from jaxcrimes.records import Finding

_METHODS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_IMMUTABLE_TEXTS = ("JAX arrays are immutable", "_IndexUpdateHelper' object does not support item")


def rule(scene: Scene) -> Finding | None:
    if isinstance(scene.error, TypeError) and any(text in scene.text for text in _IMMUTABLE_TEXTS):
        return _item_assignment(scene)
    return _frozen_object(scene)


def _item_assignment(scene: Scene) -> Finding:
    statement = next((node for node in scene.nodes if isinstance(node, ast.stmt)), None)
    target = getattr(statement, "target", scene.node)
    if not isinstance(target, ast.Subscript):
        message = "This call assigns into a JAX array, and JAX arrays never change."
        return scene.finding("mutation", message, "Use a function that returns a new array.")
    array = target.value
    if isinstance(array, ast.Attribute) and array.attr == "at":
        array = array.value
    method = _METHODS.get(type(getattr(statement, "op", None)), "set")  # type: ignore[arg-type]
    if _is_mask(scene, target.slice):
        # JAX's own message offers `.at[mask].set`, which fails next under jit.
        fix = "With a boolean mask, choose each element: `x = jnp.where(mask, new, x)`."
    else:
        fix = (
            f"Make an updated copy with `.at[index].{method}(value)`, and keep what it returns: "
            "the original stays as it was."
        )
    message = f"This assigns into {quote(array)}, but JAX arrays never change, traced or not."
    return scene.finding("mutation", message, fix, at=target)


def _is_mask(scene: Scene, index: ast.expr) -> bool:
    if isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.Invert):
        return _is_mask(scene, index.operand)
    if isinstance(index, ast.BinOp) and isinstance(index.op, ast.BitAnd | ast.BitOr):
        return _is_mask(scene, index.left)
    if isinstance(index, ast.Tuple):
        return any(_is_mask(scene, part) for part in index.elts)
    if isinstance(index, ast.Call):
        return getattr(index.func, "attr", "").startswith(("is", "logical_"))
    value = scene.scope.value_of(index)
    return isinstance(index, ast.Compare) or (isinstance(value, jax.Array) and value.dtype == bool)


def _frozen_object(scene: Scene) -> Finding | None:
    kind = type(scene.error).__name__
    statement = next((node for node in scene.nodes if isinstance(node, ast.stmt)), None)
    target = getattr(statement, "target", scene.node)
    owner = scene.scope.value_of(getattr(target, "value", None))
    packages = {base.__module__.partition(".")[0] for base in type(owner).__mro__}
    is_frozen = isinstance(scene.error, dataclasses.FrozenInstanceError)
    if kind.startswith("SetAttribute") and type(scene.error).__module__.startswith("flax"):
        fix = "Keep changing state in a variable collection, with `self.variable`, or return it."
    elif "FrozenDict is immutable" in scene.text or "Flax FrozenDict" in scene.text:
        fix = "Make an updated copy with `frozen.copy({key: value})`."
    elif is_frozen and ("equinox" in packages or scene.inside_library == "equinox"):
        fix = "Make an updated copy with `eqx.tree_at(lambda m: m.field, module, value)`."
    elif is_frozen and _is_jax_state(owner):
        fix = "Make an updated copy with `dataclasses.replace`, or Flax's `.replace(field=value)`."
    elif isinstance(scene.error, AttributeError) and _is_tuple_field(owner, target):
        fix = "Make an updated copy with `._replace(field=value)`."
    else:
        return None
    name = quote(target.value) if isinstance(target, ast.Attribute | ast.Subscript) else "an object"
    message = f"This assigns into {name}, which is frozen: like a JAX array, it never changes."
    return scene.finding("mutation", message, fix)


def _is_jax_state(owner: object) -> bool:
    """Any other frozen dataclass has nothing to do with JAX."""
    if owner is UNKNOWN:
        return False
    leaves = jax.tree.leaves(owner)
    is_pytree = len(leaves) != 1 or leaves[0] is not owner
    fields = jax.tree.leaves(getattr(owner, "__dict__", {}))
    return is_pytree or any(isinstance(leaf, jax.Array) for leaf in fields)


def _is_tuple_field(owner: object, target: ast.AST | None) -> bool:
    if not isinstance(target, ast.Attribute) or not isinstance(target.ctx, ast.Store):
        return False
    is_field = isinstance(owner, tuple) and target.attr in getattr(owner, "_fields", ())
    return is_field and any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(owner))
