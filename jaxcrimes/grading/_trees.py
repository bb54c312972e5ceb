"""Trees of arrays as JSON: the only form in which values cross between processes.

`jax.export` refuses NamedTuples and dataclasses, so programs take and return flat leaves, and
the structure travels beside them as a skeleton.
"""

from __future__ import annotations

import base64
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np

LEAF = "array"
# A wrong shape is reported from the shape alone, so a huge result need not be sent.
_MOST_ELEMENTS_SENT = 1_000_000


def flatten(tree: Any) -> tuple[Any, list[Any]]:
    """The skeleton and the leaves. A value that is no array, number or container is only named."""
    leaves: list[Any] = []

    def skeleton(node: Any, depth: int) -> Any:
        if _is_numeric(node):
            leaves.append(node)
            return LEAF
        if isinstance(node, tuple | list) and depth < 20:
            kind = "tuple" if isinstance(node, tuple) else "list"
            return {kind: [skeleton(item, depth + 1) for item in node]}
        if isinstance(node, dict) and all(isinstance(key, str) for key in node) and depth < 20:
            return {"dict": {key: skeleton(node[key], depth + 1) for key in sorted(node)}}
        return None if node is None else {"other": type(node).__name__}

    return skeleton(tree, 0), leaves


def _is_numeric(node: Any) -> bool:
    if isinstance(node, np.ndarray | np.generic):
        return node.dtype.kind in "biufc"
    if isinstance(node, jax.Array):
        return not jax.dtypes.issubdtype(node.dtype, jax.dtypes.extended)
    return isinstance(node, numbers.Integral | float | complex)


def unflatten(skeleton: Any, leaves: Iterable[Any]) -> Any:
    return _rebuild(skeleton, iter(leaves))


def _rebuild(skeleton: Any, leaves: Iterator[Any]) -> Any:
    if skeleton is None or skeleton == LEAF:
        return skeleton and next(leaves)
    ((kind, content),) = skeleton.items()
    if kind == "dict":
        return {key: _rebuild(item, leaves) for key, item in content.items()}
    return {"tuple": tuple, "list": list}[kind](_rebuild(item, leaves) for item in content)


def map_leaves(change: Callable[[Any], Any], tree: Any) -> Any:
    skeleton, leaves = flatten(tree)
    return unflatten(skeleton, map(change, leaves))


def canonical(leaf: Any) -> np.ndarray:
    """The leaf as JAX would hold it: 64-bit types become 32-bit."""
    array = np.asarray(leaf)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def is_float(leaf: Any) -> bool:
    return bool(jax.dtypes.issubdtype(leaf.dtype, np.floating))


def pack(tree: Any) -> dict[str, Any]:
    skeleton, leaves = flatten(tree)
    return {"skeleton": skeleton, "leaves": [_pack_leaf(canonical(leaf)) for leaf in leaves]}


def _pack_leaf(array: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode() if array.size <= _MOST_ELEMENTS_SENT else None
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


def unpack_leaves(packed: dict[str, Any]) -> list[np.ndarray]:
    return [_unpack_leaf(**leaf) for leaf in packed["leaves"]]


def _unpack_leaf(dtype: str, shape: list[int], data: str | None) -> np.ndarray:
    if data is None:
        return np.broadcast_to(np.zeros((), dtype), shape)
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape)
