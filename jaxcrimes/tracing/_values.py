"""Describes a value in a few words, and keeps no reference to it."""

from __future__ import annotations

import contextlib
import enum
import re
import reprlib
import types
from collections.abc import Iterator, MappingView

import jax
import numpy as np

from jaxcrimes.source import UNKNOWN
from jaxcrimes.trace_records import Value

_MOST_LEAVES = 12
# A list that a loop fills is described on every pass.
_LONGEST_SEARCHED = 64
_ARRAYS = (jax.Array, jax.core.Tracer, np.ndarray)
_SAFE_TO_PRINT = (bool, int, float, complex, str, bytes, range, slice, types.NoneType)


def short_dtype(name: str) -> str:
    """`f32` for `float32`, as a jaxpr has it."""
    return re.sub(r"^(b?f|i|u|c)(?:loat|nt|int|omplex)(?=\d)", r"\1", name)


def is_opaque(value: object) -> bool:
    """JAX takes these for leaves too, but warns the user unless it is told so."""
    return isinstance(value, Iterator | MappingView | set | frozenset | range)


def describe(name: str, value: object) -> Iterator[Value]:
    """Nothing for a function, a class or a module, and one `Value` for each leaf of a pytree."""
    if value is UNKNOWN or isinstance(value, types.ModuleType):
        return
    if isinstance(value, _ARRAYS):
        yield _leaf(name, value)
        return
    is_long = isinstance(value, list | tuple) and len(value) > _LONGEST_SEARCHED
    leaves = []
    # A class whose flattening is broken is still worth a mention.
    with contextlib.suppress(Exception):
        searched = value[:_LONGEST_SEARCHED] if is_long else value  # type: ignore[index]
        leaves = jax.tree.leaves_with_path(searched, is_opaque)
    if any(isinstance(leaf, _ARRAYS) for _, leaf in leaves):
        for path, leaf in leaves[:_MOST_LEAVES]:
            if not callable(leaf):
                keys = re.sub(r"<flat index (\d+)>", r"\1", jax.tree_util.keystr(path))
                yield _leaf(name + keys, leaf)
        if rest := [leaf for _, leaf in leaves[_MOST_LEAVES:]]:
            traced = any(isinstance(leaf, jax.core.Tracer) for leaf in rest)
            yield Value(f"{name}[...]", traced, None, None, "and more")
    elif not callable(value):
        yield _leaf(name, value)


def _leaf(name: str, value: object) -> Value:
    if not isinstance(value, _ARRAYS):
        return Value(name, False, None, None, _text(value))
    dtype, traced = str(value.dtype), isinstance(value, jax.core.Tracer)
    text = f"{short_dtype(dtype)}[{','.join(map(str, value.shape))}]"
    is_known = all(isinstance(size, int) for size in value.shape)
    return Value(name, traced, tuple(value.shape) if is_known else None, dtype, text)


def _text(value: object) -> str:
    """The `__repr__` of a user's class is never run."""
    if isinstance(value, float | np.floating):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, np.generic | np.dtype):
        return str(value)
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if type(value) in _SAFE_TO_PRINT:
        return reprlib.repr(value)
    if isinstance(value, list | tuple | set | dict):
        is_flat = type(value) in (list, tuple) and len(value) <= _MOST_LEAVES
        if not value or (is_flat and all(type(item) in _SAFE_TO_PRINT for item in value)):
            return reprlib.repr(value)
        return f"<{type(value).__name__} of {len(value)}>"
    return f"<{type(value).__name__}>"
