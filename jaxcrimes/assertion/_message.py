"""Filling in an assertion's message with the values that it recorded."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np


def is_key(value: object) -> bool:
    return hasattr(value, "dtype") and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)


def _format_number(number: np.generic | np.ndarray, spec: str) -> str:
    # `format` would widen a float32 and show 0.1 as 0.10000000149011612.
    return format(number.item(), spec) if spec else str(number)


def _plain(value: object) -> object:
    """Scalars as Python numbers, so that a container prints as `{'a': 1.5}`."""
    if not isinstance(value, np.ndarray) or value.ndim:
        return value
    is_real = jax.dtypes.issubdtype(value.dtype, np.floating)
    return float(str(value[()])) if is_real else value.item()


class _ArrayFormatter(string.Formatter):
    """`str.format`, with a format spec applied to each element of an array."""

    def convert_field(self, value: object, conversion: str | None) -> object:
        return super().convert_field(_plain(value) if conversion else value, conversion)

    def format_field(self, value: object, format_spec: str) -> str:
        if not isinstance(value, np.ndarray | np.generic):
            return format(jax.tree.map(_plain, value), format_spec)
        if not value.ndim:
            return _format_number(np.asarray(value)[()], format_spec)
        if not format_spec:
            return str(value)
        formatter: Any = {"all": lambda number: _format_number(number, format_spec)}
        return np.array2string(np.asarray(value), formatter=formatter)


def fill(message: str, values: Mapping[str, object], static_info: Mapping[str, object]) -> str:
    """`values` holds pytrees of NumPy arrays. With nothing to fill in, braces are plain text."""
    if not values and not any(f"{{{name}}}" in message for name in static_info):
        return message
    formatter = _ArrayFormatter()
    try:
        return formatter.vformat(message, (), {**static_info, **values})
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # A typo or a stray brace must not hide the failure or its values.
        lines = (f"  {name} = {formatter.format_field(x, '')}" for name, x in values.items())
        return "\n".join([message, *lines])
