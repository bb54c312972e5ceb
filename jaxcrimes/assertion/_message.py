"""Filling in a message, and proving at the call that it can be filled in."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np


def is_key(value: Any) -> bool:
    return hasattr(value, "dtype") and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)


def _format_number(number: Any, spec: str) -> str:
    # `format` would widen a float32 and show 0.1 as 0.10000000149011612.
    return format(number.item(), spec) if spec else str(number)


def _plain(value: Any) -> Any:
    """Scalars as Python numbers, so that a container prints as `{'a': 1.5}`."""
    if not isinstance(value, np.ndarray) or value.ndim:
        return value
    is_real = jax.dtypes.issubdtype(value.dtype, np.floating)
    return float(str(value[()])) if is_real else value.item()


class _ArrayFormatter(string.Formatter):
    """`str.format`, with a format spec applied to each element of an array."""

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(_plain(value) if conversion else value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        if not isinstance(value, np.ndarray | np.generic):
            return format(jax.tree.map(_plain, value), format_spec)
        if not value.ndim:
            return _format_number(np.asarray(value)[()], format_spec)
        if not format_spec:
            return str(value)
        formatter: Any = {"all": lambda number: _format_number(number, format_spec)}
        return np.array2string(np.asarray(value), formatter=formatter)


class _Rehearsal(_ArrayFormatter):
    """Fails as the real formatter would, without printing whole arrays."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, np.ndarray):
            value = np.zeros((), value.dtype)
        return super().format_field(value, format_spec)


def fill(message: str, values: Mapping[str, Any]) -> str:
    """`values` holds pytrees of NumPy arrays. With none, braces are plain text."""
    return _ArrayFormatter().vformat(message, (), values) if values else message


def _stand_in(leaf: Any) -> Any:
    if isinstance(leaf, bool | int | float | complex):
        return leaf
    kind = jax.eval_shape(jax.random.key_data, leaf) if is_key(leaf) else leaf
    # A symbolic size is unknown until the exported function is called.
    shape = [size if isinstance(size, int) else 64 for size in kind.shape]
    return np.broadcast_to(np.zeros((), kind.dtype), shape)


def require_fillable(message: str, fmt_args: Mapping[str, Any]) -> None:
    if not fmt_args:
        return
    try:
        for _, field, _, _ in string.Formatter().parse(message):
            name = None if field is None else field.partition(".")[0].partition("[")[0]
            if name is not None and (name not in fmt_args or name.isdigit()):
                raise LookupError(
                    f"the placeholder {{{field}}} has no value among {sorted(fmt_args)}"
                )
        _Rehearsal().vformat(message, (), jax.tree.map(_stand_in, dict(fmt_args)))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"runtime_assert cannot fill in the message {message!r}: {error}. Each placeholder "
            "must name a key of fmt_args and suit its value; write {{ and }} for literal braces."
        ) from None
