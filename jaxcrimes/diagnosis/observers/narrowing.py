"""Notices when 64-bit data loses something that matters on its way into JAX."""

from __future__ import annotations

import ast
import collections
import contextlib
import itertools
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.entries import hearing_device_puts
from jaxcrimes._jax_compat.observing import is_unobserved
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.source import Span, calling_user_frame, frame_span

_MOST_LOOKS = 4
_MOST_ELEMENTS = 20_000
_MOST_COLUMNS = 32
_LAST_WHOLE_FLOAT32 = 2**24
_SMALLEST_FLOAT32, _LARGEST_FLOAT32 = 1.17e-38, 3.41e38
_SCALING = ("multiply", "true_divide")
_ENTRIES = ("stage", "convert_element_type", "device_put")
_CONSTRUCTORS = ("array", "asarray", "float32", "int32")
_SEEDING = ("key", "PRNGKey", "fold_in", "Rngs")
_HOST_VALUES = (np.ndarray, np.generic, float, int, list, tuple)


@dataclass(frozen=True)
class Narrowing:
    """The numbers `before`, of the value called `name`, became `after`."""

    span: Span
    name: str
    before: np.ndarray
    after: np.ndarray


class Narrowings(Observer):
    def prepare(self) -> None:
        self._looks: collections.Counter[tuple[object, int, str]] = collections.Counter()
        self._thread = threading.get_ident()

    def watching(self) -> contextlib.AbstractContextManager[None]:
        return hearing_device_puts(self._on_device_put)

    def _on_device_put(self, leaves: Sequence[Any]) -> None:
        try:  # An exception here would be raised in the user's program.
            if threading.get_ident() == self._thread and not is_unobserved():
                self.look("device_put", leaves, None)
        except Exception as fault:
            self.guard(fault)

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        if name in _ENTRIES and args and isinstance(args[0], np.ndarray | np.generic):
            self.look("conversion", args, getattr(result, "dtype", None))

    def on_jit_call(self, call: JitCall) -> None:
        if not all(map(_is_inside_jax, call.args)) or call.kwargs:
            self.look(getattr(call.function, "__name__", ""), (call.args, call.kwargs), None)

    def look(self, function: str, given: object, dtype: np.dtype | None) -> None:
        """`function` has been handed the tree `given`, and makes it `dtype` if that is known."""
        if (frame := calling_user_frame()) is None:
            return
        key = frame.f_code, frame.f_lasti, function
        self._looks[key] += 1
        if self._looks[key] > _MOST_LOOKS or jax.dtypes.canonicalize_dtype(float) == np.float64:
            return
        span = frame_span(frame)
        node, scope = next(iter(statement_path(span)), None), Scope.of(frame)
        if scope.api_name(node) in _SEEDING:
            return
        parts = [part for part in ast.walk(node) if isinstance(part, ast.expr)] if node else []
        leaves = [leaf for leaf in jax.tree.leaves(given) if not _is_inside_jax(leaf)]
        wide: list[object] = [each for each in leaves if isinstance(each, np.ndarray | np.generic)]
        if function == "conversion" and scope.api_name(node) in _CONSTRUCTORS:
            # A list, or an array with `dtype=`, is cut before any operation hears of it.
            wide += map(scope.value_of, getattr(node, "args", ())[:1])
        if len(numbers := [leaf for leaf in leaves if isinstance(leaf, float)]) > 1:
            wide += [pair for pair in itertools.combinations(numbers[:6], 2) if min(pair) > 1e8]
        # A constant of physics, squared, is often too small. Added, it would do no harm.
        for factor in numbers if function in _SCALING else ():
            if 0 < abs(factor) < _SMALLEST_FLOAT32 or _LARGEST_FLOAT32 < abs(factor) < 1e99:
                after = np.array([0 if abs(factor) < 1 else np.inf * factor], np.float32)
                self.report(Narrowing(span, _name(factor, parts, scope), np.array([factor]), after))
        for value in wide:
            if loss := _loss(value, dtype):
                self.report(Narrowing(span, _name(value, parts, scope), *loss))
                return


def _is_inside_jax(value: object) -> bool:
    return not isinstance(value, np.ndarray | np.generic | float | dict | list | tuple)


def _name(value: object, parts: Iterable[ast.expr], scope: Scope) -> str:
    return next((quote(part) for part in parts if scope.value_of(part) is value), "")


def _loss(value: object, dtype: np.dtype | None) -> tuple[np.ndarray, np.ndarray] | None:
    """One or two numbers that show the loss, before and after."""
    if not isinstance(value, _HOST_VALUES):
        return None
    if isinstance(value, list | tuple):
        value = jax.tree.leaves(list(value[:_MOST_ELEMENTS]))
        if not all(isinstance(each, int | float | np.number) for each in value):
            return None
    data = np.asarray(value)
    if data.dtype not in (np.float64, np.int64) or not data.size:
        return None
    target = np.dtype(dtype or jax.dtypes.canonicalize_dtype(data.dtype))
    if (data.dtype, target) == (np.int64, np.int32):
        outside = np.array([data.max(), data.min()])
        outside = outside[outside != outside.astype(target)][:1]
        return (outside, outside.astype(target)) if outside.size else None
    if target != np.float32:
        return None
    is_table = data.ndim == 2 and data.shape[1] <= _MOST_COLUMNS
    columns = [*(data[:_MOST_ELEMENTS].T if is_table else ()), data.flat[:_MOST_ELEMENTS]]
    with np.errstate(all="ignore"):
        return next(filter(None, (_float_loss(each.astype(float)) for each in columns)), None)


def _float_loss(data: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    data = data[np.abs(data) < 1e99]  # Beyond that a number stands for "infinite".
    if (huge := data[np.isinf(data.astype(np.float32))][:1]).size:
        return huge, huge.astype(np.float32)
    distinct = np.unique(data)
    if len(distinct) < 2 or (spread := distinct[-1] - distinct[0]) < 1e-6:
        return None
    nearest, gaps = np.abs(distinct).min(), np.diff(distinct)
    step = float(np.spacing(np.float32(nearest)))
    # Rounding harms differences, so it takes an offset, and numbers that are told apart by them.
    has_offset = nearest > _LAST_WHOLE_FLOAT32 or nearest > 1000 * spread
    is_counted = (np.diff(data) >= 0).all() or (distinct == np.round(distinct)).all()
    if not has_offset or not (is_counted or step > spread / 20):
        return None
    rounded = distinct.astype(np.float32)
    spoiled = (np.abs(np.diff(rounded.astype(float)) - gaps) > gaps / 4) & (gaps > nearest * 1e-13)
    if spoiled.mean() < 0.2:
        return None
    at = int(np.argmax(spoiled * (1 + (np.diff(rounded) == 0))))
    return distinct[at : at + 2], rounded[at : at + 2]
