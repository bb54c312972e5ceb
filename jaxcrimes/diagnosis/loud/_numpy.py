"""Crime 7: a traced value is handed to NumPy, or to a library that is built on it."""

from __future__ import annotations

import ast

import numpy as np

from jaxcrimes.diagnosis._syntax import quote
from jaxcrimes.diagnosis.loud._scene import Demand, Scene
from jaxcrimes.records import Finding

_LACKS = "has no value while JAX traces"
_FIXES = {
    "numpy": "Use `jax.numpy` for everything that touches a traced value. It has the same names.",
    "scipy": "Use its counterpart in `jax.scipy`, or write it with `jax.numpy`.",
}
_ELSEWHERE = "Return the value, and make this call outside the traced function."


def rule(scene: Scene) -> Finding | None:
    if scene.demand is None:
        return None
    target = next((getattr(n, "target", None) for n in scene.nodes[:1]), None) or scene.node
    if isinstance(target, ast.Subscript) and _is_numpy(scene, target.value):
        return _numpy_array(scene, target)
    library = scene.inside_library if scene.inside_library in _FIXES else scene.library
    if scene.demand is not Demand.ARRAY and library not in _FIXES:
        return None
    if scene.call is None:
        message = f"NumPy computes this at once, but {scene.traced_name()} {_LACKS}."
        return scene.finding("numpy", message, _FIXES["numpy"])
    how = "is NumPy, which" if scene.library == "numpy" else "hands its input to NumPy, which"
    value = scene.traced_name(otherwise="its input")
    message = f"{quote(scene.call.func)} {how} computes at once, but {value} {_LACKS}."
    fix = _FIXES.get(scene.library) or _FIXES.get(library, _ELSEWHERE)
    function = scene.scope.value_of(scene.call.func)
    if isinstance(function, np.ufunc) and not hasattr(np, function.__name__):
        fix = _FIXES["scipy"]
    if ast.unparse(scene.call.func).split(".")[1:2] == ["random"]:
        fix = "Use `jax.random`, with a key that is passed in."
    return scene.finding("numpy", message, fix)


def _is_numpy(scene: Scene, array: ast.expr) -> bool:
    return scene.demand is Demand.ARRAY or isinstance(scene.scope.value_of(array), np.ndarray)


def _numpy_array(scene: Scene, subscript: ast.Subscript) -> Finding:
    array = quote(subscript.value)
    if isinstance(subscript.ctx, ast.Store):
        message = (
            f"{array} is a NumPy array, which holds real numbers only, and this one is traced."
        )
        fix = "Build it with `jax.numpy`, and update it with `.at[index].set(value)`."
    else:
        message = f"{array} is a NumPy array, and its index {quote(subscript.slice)} {_LACKS}."
        fix = "Make the table a JAX array with `jnp.asarray`, which accepts a traced index."
    return scene.finding("numpy", message, fix)
