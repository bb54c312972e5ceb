"""Inputs near those of a call, and whether two results agree."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

# What each nearby input multiplies fractions by, and adds to integers. None is noise.
Steps = tuple[tuple[float | None, int], ...]
NEAR: Steps = ((-1.0, -1), (0.1, 1), (10.0, 2), (0.0, -2), (None, 0), (None, 3))
# Rounding counts for more out here, so they are for branches that no near input takes.
FAR: Steps = ((1e3, 10), (-1e3, -10), (1e-4, 100), (1e8, 0))


def copied(tree: Any) -> Any:
    """With arrays of its own, which a call may donate."""
    if not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(tree)):
        return tree
    return jax.tree.map(lambda leaf: leaf.copy() if isinstance(leaf, jax.Array) else leaf, tree)


def varied(inputs: dict[str, Any], steps: Steps) -> list[dict[str, Any]]:
    """Inputs of the same types, one for each step."""
    leaves, tree = jax.tree.flatten(inputs)
    if not any(map(_kind, leaves)):
        return []
    move = functools.partial(_moved, np.random.default_rng(0))
    return [jax.tree.unflatten(tree, [move(leaf, *step) for leaf in leaves]) for step in steps]


def _kind(leaf: Any) -> str:
    """Keys, which may be unsigned integers, have none."""
    if not isinstance(leaf, jax.Array | np.ndarray) and type(leaf) not in (bool, int, float):
        return ""
    dtype = getattr(leaf, "dtype", type(leaf))
    kinds = {"flag": np.bool_, "whole": jnp.signedinteger, "fraction": jnp.floating}
    return next((name for name, kind in kinds.items() if jnp.issubdtype(dtype, kind)), "")


def _moved(generator: np.random.Generator, leaf: Any, scale: float | None, step: int) -> Any:
    if not (kind := _kind(leaf)):
        return leaf
    old = np.asarray(leaf)
    if kind == "flag":
        new = old ^ (generator.random(old.shape) < 0.5 if scale is None else step % 2 == 1)
    elif kind == "whole":
        # Out of their range, labels and indices would compare one overrun with another.
        new = (
            np.maximum(old + step, np.minimum(old, 0))
            if old.ndim == 0
            else generator.permutation(old)
        )
    elif scale is None:
        new = old * generator.uniform(0.5, 1.5, old.shape) + step * generator.normal(size=old.shape)
    else:
        new = old * scale
    new = np.asarray(new, old.dtype)
    if not isinstance(leaf, jax.Array):
        return new if isinstance(leaf, np.ndarray) else new.item()
    if getattr(leaf, "weak_type", False) and leaf.ndim == 0:
        return jnp.asarray(new.item())
    return jax.device_put(new, leaf.sharding if leaf.committed else None)


def snapshot(result: Any) -> list[tuple[str, Any]]:
    """Each leaf with its path, as a NumPy array, a string or the name of its class."""
    found = []
    for path, leaf in jax.tree.leaves_with_path(result):
        if isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key):
            leaf = jax.random.key_data(leaf)
        if isinstance(leaf, jax.Array | np.ndarray | np.number | np.bool_ | int | float | complex):
            leaf = np.array(leaf)
        elif not isinstance(leaf, str):
            leaf = type(leaf).__name__
        found.append((jax.tree_util.keystr(path), leaf))
    return found


def is_finite(leaves: list[tuple[str, Any]]) -> bool:
    return all(np.isfinite(leaf).all() for _, leaf in leaves if _is_inexact(leaf))


def agree(first: list[tuple[str, Any]], second: list[tuple[str, Any]]) -> bool:
    """Whether two snapshots are the same but for rounding."""
    if [path for path, _ in first] != [path for path, _ in second]:
        return False
    return all(_are_close(a, b) for (_, a), (_, b) in zip(first, second, strict=True))


def _is_inexact(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and jnp.issubdtype(leaf.dtype, jnp.inexact)


def _are_close(a: Any, b: Any) -> bool:
    if np.shape(a) != np.shape(b) or isinstance(a, str) != isinstance(b, str):
        return False
    if not (_is_inexact(a) or _is_inexact(b)):
        return bool(np.array_equal(a, b))
    tolerance = 2e-2 if any(_is_inexact(x) and x.itemsize < 4 for x in (a, b)) else 2e-4
    a, b = a.astype(complex), b.astype(complex)
    size = np.abs(a[np.isfinite(a)]).max(initial=1e-2)
    return bool(np.allclose(a, b, tolerance, tolerance * size, equal_nan=True))
