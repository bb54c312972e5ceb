"""Trees of arrays as records: the only form in which values cross between processes.

`jax.export` refuses NamedTuples and dataclasses, so programs take and return flat leaves, and
the structure travels beside them as a skeleton.
"""

from __future__ import annotations

import base64
import collections
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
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


# The class to rebuild each NamedTuple with: JAX takes two classes for two structures.
_named_tuples: dict[tuple[str, ...], Callable[..., Tree]] = {}


class NotArrays(TypeError):
    """A tree holds something that cannot cross between processes."""


def use_named_tuples_of(variables: Mapping[str, object]) -> None:
    """From now on, rebuild a NamedTuple as the class of its name and fields among these."""
    for value in list(variables.values()):
        if isinstance(value, type) and (naming := _naming(value)):
            _named_tuples[naming] = value


def _naming(cls: type) -> tuple[str, ...]:
    fields = getattr(cls, "_fields", None) if issubclass(cls, tuple) else None
    return () if fields is None else (cls.__name__, *fields)


def _stand_in(name: str, *fields: str) -> type:
    """An answer chooses these names, so none of them can make this fail."""
    cls = collections.namedtuple("Named", fields, rename=True)  # type: ignore[misc]
    cls.__name__ = name
    return cls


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
            kind: Any = "tuple" if isinstance(node, tuple) else "list"
            return Skeleton(kind, children, named_as=_naming(type(node)))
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
        step = f".{skeleton.named_as[1 + position]}" if skeleton.named_as else f"[{key!r}]"
        yield from leaf_names(child, name + step)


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
    if skeleton.kind == "other":
        raise NotArrays(
            f"inputs and results cannot hold a {skeleton.names[0]}: use numbers and arrays, in "
            "tuples, NamedTuples, lists and dicts whose keys are strings"
        )
    items = [_rebuild(child, leaves) for child in skeleton.children]
    if naming := skeleton.named_as:
        if naming not in _named_tuples:
            _named_tuples[naming] = _stand_in(*naming)
        return _named_tuples[naming](*items)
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
