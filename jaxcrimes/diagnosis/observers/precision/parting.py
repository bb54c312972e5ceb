"""Replays a program narrow and wide together, to find the operation at which the two part."""

from __future__ import annotations

import collections
import enum
import functools
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.diagnosis.observers.nans.operands import numbers_at
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.interpreter import Operation, Site
from jaxcrimes.evidence.programs.replay import Plan, Replay, Value, Visit
from jaxcrimes.evidence.programs.wide import WideReplay, widened

# The share of a number by which it must be off.
MATERIAL = 0.05
_SEARCH_SECONDS = 20
_SUMS = ("add", "sub", "add_any")


class Loss(enum.Enum):
    UNDERFLOW = enum.auto()
    OVERFLOW = enum.auto()
    CANCELLATION = enum.auto()
    ABSORPTION = enum.auto()  # A small term is lost in a large sum.
    NEGATIVE_UNSIGNED = enum.auto()


@dataclass(frozen=True)
class Parting:
    """The primitive `operation` gave `narrow` in `dtype`, where 64 bits give `wide`.

    Attributes:
        loss: None if it is of no kind that is known.
        operands: The wide ones at that element, if it works element by element.
        is_repeated: Whether it was in a later pass of a loop.
        is_measured: Whether only its size has been used since, as with a residual.
    """

    stack: Stack
    operation: str
    loss: Loss | None
    dtype: str
    narrow: float
    wide: float
    operands: tuple[float, ...]
    is_repeated: bool = False
    is_measured: bool = False


@dataclass(frozen=True)
class Lanes:
    """One array as it was, as 64 bits give it, and as they give it from shaken inputs.

    A number has parted only if shaking leaves it alone. Otherwise no precision could be trusted:
    it is the noise of a residual, or chaos. `find_parting` is for one that has.
    """

    narrow: np.ndarray
    wide: np.ndarray
    shaken: np.ndarray
    find_parting: Callable[[], Parting | None] | None = None

    @functools.cached_property
    def error(self) -> np.ndarray:
        """Of each number that has parted, and 0 for the others."""
        error = np.abs(self.narrow.astype(self.wide.dtype) * 1.0 - self.wide * 1.0)
        error = np.where(np.isnan(error), np.inf, error)
        size, noise = np.abs(self.wide * 1.0), np.abs(self.shaken * 1.0 - self.wide * 1.0)
        is_sure = np.isfinite(size) & (noise <= MATERIAL * size) & (10 * noise < error)
        is_off = (error > MATERIAL * size) & ((size > 0) | (self.wide.dtype.kind in "ib"))
        return np.where(is_sure & is_off, error, 0)

    @functools.cached_property
    def share(self) -> float:
        """The largest error, over the largest number."""
        if not self.error.any():
            return 0.0
        size = np.abs(self.wide * 1.0)
        return float(self.error.max() / (size[np.isfinite(size)].max() or 1))


def replayed(replay: Replay, jaxpr: AnyJaxpr, arrays: Sequence[Any], site: Site) -> list[Value]:
    """`arrays` are the constants and then the inputs, each a `Value` or an array."""
    values = [each if isinstance(each, Value) else Value(each) for each in arrays]
    count = len(opened(jaxpr).constvars)
    return replay.run(jaxpr, values[count:], site, None, values[:count])


def find_partings(jaxpr: AnyJaxpr, given: Sequence[Lanes], site: Site) -> list[Parting | None]:
    """For each result. The wide replays are recorded, and the narrow one is compared with them."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    wide: dict[Hashable, Any] = {}
    moved: dict[Hashable, Any] = {}
    replayed(WideReplay(_recorder(wide), deadline), jaxpr, [each.wide for each in given], site)
    shaking = WideReplay(_recorder(moved), deadline, shakes=True)
    replayed(shaking, jaxpr, [each.shaken for each in given], site)
    visits: collections.Counter[int] = collections.Counter()

    def compare(operation: Operation[Value], outputs: Any) -> tuple[float, Parting] | None:
        visits[id(operation.equation)] += 1
        key = id(operation.equation), visits[id(operation.equation)]
        # The notes are how far an array is off, and why.
        inherited = max(filter(None, (v.note for v in operation.inputs)), key=_first, default=None)
        if key not in wide or key not in moved:  # A branch or a loop went another way.
            return inherited
        lanes = Lanes(np.asarray(outputs[0]), wide[key][1], moved[key][1])
        if not lanes.error.any():
            return inherited if len(outputs) > 1 else None
        own = _parting_at(operation, wide[key][0], lanes, key[1] > 1)
        is_grown = inherited and own.loss and own.operands and inherited[0] < MATERIAL < lanes.share
        if inherited is None or (is_grown and _had_right_inputs(operation, wide[key][0], lanes)):
            return lanes.share, own
        is_size = operation.name in ("abs", "square") or operation.params.get("y") == 2
        is_size |= operation.name == "mul" and operation.inputs[0] is operation.inputs[1]
        return lanes.share, replace(inherited[1], is_measured=inherited[1].is_measured or is_size)

    causes = [each.find_parting() if each.find_parting else None for each in given]
    pairs = zip(given, causes, strict=True)
    values = [Value(each.narrow, cause and (each.share, cause)) for each, cause in pairs]
    outputs = replayed(Replay(Plan(), compare, deadline), jaxpr, values, site)
    return [each.note and each.note[1] for each in outputs]


def _first(note: tuple[float, Parting]) -> float:
    return note[0]


def _recorder(record: dict[Hashable, Any]) -> Visit:
    visits: collections.Counter[int] = collections.Counter()

    def visit(operation: Operation[Value], outputs: Any) -> None:
        visits[key := id(operation.equation)] += 1
        record[key, visits[key]] = [each.array for each in operation.inputs], outputs[0]

    return visit


def _worst(lanes: Lanes) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(lanes.error.argmax(), lanes.error.shape)))


def _narrow_operands(operation: Operation[Value], lanes: Lanes) -> tuple[float, ...]:
    pairs = zip(operation.inputs, operation.equation.invars, strict=True)
    arrays = [np.asarray(value.array).astype(type_of(atom).dtype) for value, atom in pairs]
    return numbers_at(operation.name, arrays, lanes.wide.shape, _worst(lanes))


def _had_right_inputs(operation: Operation[Value], wide: list[Any], lanes: Lanes) -> bool:
    true = numbers_at(operation.name, wide, lanes.wide.shape, _worst(lanes))
    return bool(np.allclose(_narrow_operands(operation, lanes), true, rtol=MATERIAL, atol=0))


def _parting_at(
    operation: Operation[Value], inputs: list[Any], lanes: Lanes, is_repeated: bool
) -> Parting:
    at, dtype = _worst(lanes), type_of(operation.equation.outvars[0]).dtype
    narrow, wide = (float(np.real(widened(each[at], dtype))) for each in (lanes.narrow, lanes.wide))
    operands = numbers_at(operation.name, inputs, lanes.wide.shape, at)
    loss = _loss(operation.name, dtype, narrow, wide, operands)
    stack = operation.site.stack
    return Parting(stack, operation.name, loss, str(dtype), narrow, wide, operands, is_repeated)


def _loss(
    name: str, dtype: Any, narrow: float, wide: float, operands: Sequence[float]
) -> Loss | None:
    if not jax.dtypes.issubdtype(dtype, np.inexact):
        is_cast = name == "convert_element_type" and dtype.kind == "u"
        return Loss.NEGATIVE_UNSIGNED if is_cast and wide < 0 else None
    limits = jax.dtypes.finfo(dtype)
    tiny, huge, step = float(limits.tiny), float(limits.max), float(limits.eps)
    # A Python number that is out of range is lost on its way into the operation.
    sizes = [abs(each) for each in (wide, *operands) if each and np.isfinite(each)]
    if max(sizes, default=0) > huge:
        return Loss.OVERFLOW
    # The terms of a sum underflow a little before the sum does.
    if min(sizes, default=1) < (tiny if operands else 100 * tiny):
        return Loss.UNDERFLOW
    if name == "log" and abs(wide) < 100 * step:
        return Loss.CANCELLATION
    if name in _SUMS and operands:
        small, large = sorted(map(abs, operands))
        if abs(wide) < min(100 * step, 0.1) * large:
            # Where even 64 bits keep no digit, the true value is zero: it is a check.
            return Loss.CANCELLATION if abs(wide) > 1e-13 * large else None
        if small < 2 * step * large:
            return Loss.ABSORPTION
    return None
