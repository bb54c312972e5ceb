"""The names that JAX has removed, and what each is called now."""

from __future__ import annotations

import ast

from jaxcrimes.evidence.errors.failure import Failure

TREE_FUNCTIONS = ("map", "leaves", "flatten", "unflatten", "structure", "transpose")
_IN_NUMPY = {
    **{"product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any"},
    **{"round_": "round", "trapz": "trapezoid", "row_stack": "vstack", "NaN": "nan", "Inf": "inf"},
}
_MOVED = {
    **{f"jax.tree_{name}": f"jax.tree.{name}" for name in TREE_FUNCTIONS},
    **{f"jax.numpy.{old}": f"jax.numpy.{new}" for old, new in _IN_NUMPY.items()},
    **dict.fromkeys(("jax.tree_multimap", "jax.tree_util.tree_multimap"), "jax.tree.map"),
    **dict.fromkeys(("jax.numpy.DeviceArray", "jax.random.KeyArray"), "jax.Array"),
    "jax.nn.normalize": "jax.nn.standardize",
    "jax.host_id": "jax.process_index",
    "jax.host_count": "jax.process_count",
    "jax.partial": "functools.partial",
}


def renaming(failure: Failure) -> tuple[str, str] | None:
    """The old name and the new, if the error is that a module of JAX's lacks the old one."""
    if not (isinstance(failure.error, AttributeError) and isinstance(failure.node, ast.Attribute)):
        return None
    module = getattr(failure.scope.value_of(failure.node.value), "__name__", "")
    old = f"{module}.{failure.node.attr}"
    return (old, _MOVED[old]) if old in _MOVED else None
