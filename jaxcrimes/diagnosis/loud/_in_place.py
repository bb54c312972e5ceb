"""Crime 5 without an assignment: NumPy's and Python's other ways to change an array in place."""

from __future__ import annotations

import ast
import re

import jax
import numpy as np

from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.loud._scene import Scene
from jaxcrimes.records import Finding

_AT = "Make an updated copy with `.at[index].set(value)`, and keep what it returns."
_APPEND = "Make a longer copy with `jnp.append`. Under `jit`, fill an array of the final length."
_METHODS = {
    "append": _APPEND,
    "extend": _APPEND,
    "insert": "Make a longer copy with `jnp.insert`.",
    "fill": "Make a new array with `jnp.full_like(x, value)`.",
    "resize": "Make a new array with `jnp.resize` or `jnp.pad`.",
    "put": _AT,
    "itemset": _AT,
}
_MASKED = "Choose each element: `x = jnp.where(mask, new, x)`."
_NUMPY_WRITERS = {
    "at": "Make an updated copy, as in `x = x.at[index].add(value)`.",
    "put": _AT,
    "put_along_axis": _AT,
    "copyto": _MASKED,
    "place": _MASKED,
    "putmask": _MASKED,
    "fill_diagonal": "Use `x = jnp.fill_diagonal(x, value, inplace=False)`.",
}
_REFUSES_A_JAX_ARRAY = re.compile(
    r"must be (an? )?(numpy\.nd)?array|arr\.flat|must be of ArrayType"
)
_NEVER = "and JAX arrays never change"


def rule(scene: Scene) -> Finding | None:
    if found := _call(scene) or _statement(scene) or _read_only_view(scene):
        return scene.finding("mutation", *found)
    return None


def _call(scene: Scene) -> tuple[str, str] | None:
    if (call := scene.call) is None:
        return None
    message = f"{quote(call.func)} changes an array in place, {_NEVER}."
    if re.search("immutable.*inplace=False", scene.text, re.DOTALL):
        return message, "Pass `inplace=False`, and keep the array that it returns."
    outputs = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
    if _jax_refused_out(scene) or _numpy_refused(scene, outputs):
        return f"`out=` writes into an array, {_NEVER}.", "Drop `out=`, and use the returned array."
    fix = _NUMPY_WRITERS.get(called_name(call))
    return (message, fix) if fix and _numpy_refused(scene, call.args[:1]) else None


def _jax_refused_out(scene: Scene) -> bool:
    is_unsupported = isinstance(scene.error, NotImplementedError)
    return is_unsupported and bool(re.search("out'? argument", scene.text))


def _numpy_refused(scene: Scene, targets: list[ast.expr]) -> bool:
    return bool(_REFUSES_A_JAX_ARRAY.search(scene.text)) and _holds_jax_array(scene, targets)


def _statement(scene: Scene) -> tuple[str, str] | None:
    """What fails for want of an attribute: `del x[0]`, `x.shape = ...` and `x.append(...)`."""
    node = scene.node
    if not isinstance(scene.error, AttributeError):
        return None
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return None
    if not _holds_jax_array(scene, [node.value]):
        return None
    name, fix = getattr(node, "attr", ""), None
    if isinstance(node.ctx, ast.Del) and not name:
        fix = "Make a shorter copy with `jnp.delete`, or with a slice."
    elif isinstance(node.ctx, ast.Store) and name == "shape":
        fix = "Make a reshaped copy with `.reshape`, and keep what it returns."
    elif isinstance(node.ctx, ast.Load):
        fix = _METHODS.get(name)
    return (f"This changes {quote(node.value)} in place, {_NEVER}.", fix) if fix else None


def _read_only_view(scene: Scene) -> tuple[str, str] | None:
    if not isinstance(scene.error, ValueError) or "is read-only" not in scene.text:
        return None
    for node in ast.walk(scene.node) if scene.node else ():
        if _is_view_of_jax_array(scene.scope.value_of(node)):
            return (
                f"{quote(node)} shares its memory with a JAX array, {_NEVER}.",
                "Copy it with `np.array(x)`: `np.asarray(x)` gives a read-only view.",
            )
    return None


def _holds_jax_array(scene: Scene, nodes: list[ast.expr]) -> bool:
    return any(isinstance(scene.scope.value_of(node), jax.Array) for node in nodes)


def _is_view_of_jax_array(value: object) -> bool:
    if not isinstance(value, np.ndarray):
        return False
    owner = value.base
    return _is_view_of_jax_array(owner) or isinstance(getattr(owner, "obj", None), jax.Array)
