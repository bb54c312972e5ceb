"""Trees of arrays as records: the only form in which values cross between processes.

`jax.export` refuses NamedTuples and dataclasses, so programs take and return flat leaves, and
the structure travels beside them as a skeleton.
"""

from __future__ import annotations

import base64
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import jax
import numpy as np

from jaxcrimes.course import Static
from jaxcrimes.grading._messages import PackedArray, PackedTree, Skeleton

# Arrays or numbers, in any nesting of tuples, lists and dicts.
Tree: TypeAlias = Any
# A NumPy or JAX array, a tracer or a number.
Leaf: TypeAlias = Any

_ARRAY = Skeleton("array")
_DEEPEST = 20
# A wrong shape is reported from the shape alone, so a huge result need not be sent.
_MOST_ELEMENTS_SENT = 1_000_000

# So that JAX, too, takes it for part of a tree's structure.
jax.tree_util.register_static(Static)


def flatten(tree: Tree) -> tuple[Skeleton, list[Leaf]]:
    """The skeleton and the leaves. A value that is no array, number or container is only named."""
    leaves: list[Leaf] = []

    def skeleton(node: object, depth: int) -> Skeleton:
        if isinstance(node, Static):
            return Skeleton("static", (), (str(node),))
        if _is_numeric(node):
            leaves.append(node)
            return _ARRAY
        if isinstance(node, tuple | list) and depth < _DEEPEST:
            children = tuple(skeleton(item, depth + 1) for item in node)
            return Skeleton("tuple" if isinstance(node, tuple) else "list", children)
        if isinstance(node, dict) and all(isinstance(k, str) for k in node) and depth < _DEEPEST:
            keys = tuple(sorted(node))
            return Skeleton("dict", tuple(skeleton(node[key], depth + 1) for key in keys), keys)
        return Skeleton("none") if node is None else Skeleton("other", (), (type(node).__name__,))

    return skeleton(tree, 0), leaves


def leaves_of(tree: Tree) -> list[Leaf]:
    return flatten(tree)[1]


def named(tree: Tree, name: str) -> dict[str, Leaf]:
    """The leaves, by names such as `state['mean']`."""
    skeleton, leaves = flatten(tree)
    return dict(zip(leaf_names(skeleton, name), leaves, strict=True))


def leaf_names(skeleton: Skeleton, name: str) -> Iterator[str]:
    if skeleton.kind == "array":
        yield name
    for position, child in enumerate(skeleton.children):
        key = skeleton.names[position] if skeleton.kind == "dict" else position
        yield from leaf_names(child, f"{name}[{key!r}]")


def _is_numeric(node: object) -> bool:
    if isinstance(node, np.ndarray | np.generic):
        # JAX's own floats, such as bfloat16, have no kind in NumPy.
        return node.dtype.kind in "biufc" or is_float(node)
    if isinstance(node, jax.Array):
        return not jax.dtypes.issubdtype(node.dtype, jax.dtypes.extended)
    return isinstance(node, numbers.Integral | float | complex)


def unflatten(skeleton: Skeleton, leaves: Iterable[Leaf]) -> Tree:
    return _rebuild(skeleton, iter(leaves))


def _rebuild(skeleton: Skeleton, leaves: Iterator[Leaf]) -> Tree:
    if skeleton.kind == "array":
        return next(leaves)
    if skeleton.kind == "static":
        return Static(skeleton.names[0])
    items = [_rebuild(child, leaves) for child in skeleton.children]
    if skeleton.kind == "dict":
        return dict(zip(skeleton.names, items, strict=True))
    return {"tuple": tuple(items), "list": items, "none": None}[skeleton.kind]


def map_leaves(change: Callable[[Leaf], Leaf], tree: Tree) -> Tree:
    skeleton, leaves = flatten(tree)
    return unflatten(skeleton, map(change, leaves))


def as_called(arguments: Iterable[Tree]) -> list[Tree]:
    """With each static argument as a plain `int`, which JAX types weakly."""
    return [int(each) if isinstance(each, Static) else each for each in arguments]


def canonical(leaf: Leaf) -> np.ndarray:
    """The leaf as JAX would hold it: 64-bit types become 32-bit."""
    array = np.asarray(leaf)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def is_float(leaf: Leaf) -> bool:
    return bool(jax.dtypes.issubdtype(leaf.dtype, np.floating))


def is_finite(tree: Tree) -> bool:
    return all(np.isfinite(leaf).all() for leaf in leaves_of(tree))


def pack(tree: Tree, with_data: bool = True) -> PackedTree:
    return pack_flat(*flatten(tree), with_data)


def pack_flat(
    skeleton: Skeleton,
    leaves: Iterable[Leaf],
    with_data: bool = True,
    most_elements: float = _MOST_ELEMENTS_SENT,
) -> PackedTree:
    def packed(array: np.ndarray) -> PackedArray:
        is_sent = with_data and array.size <= most_elements
        data = base64.b64encode(array.tobytes()).decode() if is_sent else None
        return PackedArray(array.dtype.name, array.shape, data)

    return PackedTree(skeleton, tuple(packed(canonical(leaf)) for leaf in leaves))


def unpack_leaves(tree: PackedTree) -> list[np.ndarray]:
    return [
        np.broadcast_to(np.zeros((), leaf.dtype), leaf.shape)
        if leaf.data is None
        else np.frombuffer(base64.b64decode(leaf.data), leaf.dtype).reshape(leaf.shape)
        for leaf in tree.leaves
    ]
