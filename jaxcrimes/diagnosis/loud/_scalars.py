"""Crime 6: a traced value is turned into a Python number."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.loud._scene import Demand, Scene
from jaxcrimes.records import Finding

_KEEP = (
    "Leave it as a JAX array: indexing and arithmetic work on those. If the dtype must change, "
    "use `.astype`."
)
_PRINT = "To see it, use `jax.debug.print`, which prints when the program runs; or return it."
_LACKS = "has no value while JAX traces"
_SHOWING = ("print", "format", "debug", "info", "warning", "error", "write", "dumps", "dump")


def rule(scene: Scene) -> Finding | None:
    """The last rule: whatever demand is left over is a demand for a Python value."""
    if scene.demand is None:
        return None
    node, value = scene.node, scene.traced_name()
    if scene.demand is Demand.STATIC:
        message = f"A static argument must be a real Python value, but {value} is traced."
        fix = "Stop marking it static, or mark it static in the outer transformation too."
    elif isinstance(node, ast.Subscript):
        message = f"{quote(node.value)} is a Python container, and its index {value} {_LACKS}."
        fix = (
            "Hold the items in a JAX array, which accepts a traced index. To choose between "
            "functions, use `jax.lax.switch`."
        )
    elif scene.library in ("math", "cmath") and scene.call:
        message = f"{quote(scene.call.func)} works on Python numbers, and {value} {_LACKS}."
        fix = "Use the function of the same name from `jax.numpy` or `jax.scipy.special`."
    elif scene.call and scene.demand is not Demand.TEXT:
        argument = (
            scene.call.args[0] if scene.call.args else getattr(scene.call.func, "value", None)
        )
        is_conversion = called_name(scene.call) in (
            "int",
            "float",
            "bool",
            "complex",
            "item",
            "tolist",
        )
        value = quote(argument) if is_conversion and argument else value
        message = (
            f"`{called_name(scene.call) or 'this call'}` needs a real number, but {value} {_LACKS}."
        )
        fix = _PRINT if _is_shown(scene) else _KEEP
    else:
        message = f"Python needs a real number here, but {value} {_LACKS}."
        fix = _PRINT if _is_shown(scene) else _KEEP
    return scene.finding("scalars", message, fix)


def _is_shown(scene: Scene) -> bool:
    return scene.demand is Demand.TEXT or any(
        called_name(node) in _SHOWING or isinstance(node, ast.JoinedStr) for node in scene.nodes
    )
