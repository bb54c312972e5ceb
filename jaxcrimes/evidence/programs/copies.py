"""Keeps the numbers of arrays that are about to be donated, so that the call can be replayed.

Only a function's first call is announced beforehand. For the later ones, each result that has the
type of a donated argument is copied as it comes out. A copy lasts as long as its array does.
"""

from __future__ import annotations

import contextlib
import functools
import tempfile
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.programs.contents import holds_numbers

_MOST_IN_MEMORY, _MOST_ON_DISK = 2**22, 2**31
_donated_types: set[tuple[tuple[int, ...], Any]] = set()
_copies: dict[int, tuple[weakref.ref[jax.Array], Callable[[], Any]]] = {}


def is_deleted(value: object) -> bool:
    is_real = isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)
    return is_real and value.is_deleted()  # type: ignore[attr-defined]


def with_numbers(value: Any) -> Any:
    """The value itself, or its copy if it has been donated and there is one."""
    known = _copies.get(id(value))
    return known[1]() if known and value.is_deleted() else value


def expect_donation(values: Iterable[Any]) -> None:
    """Copy these now, and arrays of their types from now on."""
    arrays = [each for each in values if isinstance(each, jax.Array)]
    _donated_types.update((each.shape, each.dtype) for each in arrays)
    copy_if_donatable(arrays)


def copy_if_donatable(values: Iterable[Any], may_use_disk: bool = True) -> None:
    """Large ones go to a temporary file, and are left out if there is no room for them."""
    arrays = [
        each
        for each in (values if _donated_types else ())
        if isinstance(each, jax.Array) and (each.shape, each.dtype) in _donated_types
        if id(each) not in _copies and not each.is_deleted() and each.is_fully_addressable
    ]
    size = sum(each.nbytes for each in arrays)
    if size > (_MOST_ON_DISK if may_use_disk else _MOST_IN_MEMORY):
        return
    with contextlib.suppress(OSError):
        file = _CopyFile() if arrays else None
        for array in arrays:
            if file and holds_numbers(array):
                _keep(array, file.add(array))
            else:
                keep_copy(array, array.copy())


def keep_copy(array: jax.Array, copy: jax.Array) -> None:
    _keep(array, lambda: copy)


def drop_used_copies(values: Iterable[Any]) -> None:
    """A donated array can go into no later call."""
    for each in values:
        if id(each) in _copies and each.is_deleted():
            del _copies[id(each)]


def _keep(array: jax.Array, read: Callable[[], Any]) -> None:
    key, copies = id(array), _copies
    copies[key] = weakref.ref(array, lambda _: copies.pop(key, None)), read


class _CopyFile:
    """It is closed when the last of its copies goes."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, array: jax.Array) -> Callable[[], jax.Array]:
        numbers = np.asarray(array)
        offset = self._file.seek(0, 2)
        self._file.write(numbers.reshape(-1).view(np.uint8).data)
        place = array.sharding if array.committed else None
        return functools.partial(self._read, offset, array.shape, array.dtype, place)

    def _read(self, offset: int, shape: tuple[int, ...], dtype: Any, place: Any) -> jax.Array:
        self._file.seek(offset)
        data = self._file.read(int(np.prod(shape)) * dtype.itemsize)
        return jax.device_put(np.frombuffer(data, dtype).reshape(shape), place)
