"""A device that computes while Python goes on, and its clock. No real time is measured."""

from __future__ import annotations

import functools
import sys
import traceback
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from jaxcrimes.source import Span

# Python's own work takes a little time, so a loop that runs until a deadline ends.
_PYTHON_SECONDS = 1e-6
_KNOWN_AT_ONCE = ("shape", "dtype", "ndim", "size", "nbytes", "sharding", "device")


class SimulatedDevice:
    """Runs its calls one after another, as JAX does.

    Attributes:
        read_at: The line of `file` that last read the clock.
        called_at: The line of `file` that last called `work`.
        pending: How many calls were unfinished at that reading.
    """

    def __init__(self, compiling: float, running: float, file: str) -> None:
        self._compiling, self._running, self._file = compiling, running, file
        self._now = 1000.0
        self._finishes: list[float] = []
        self.read_at: Span | None = None
        self.called_at: Span | None = None
        self.pending = 0

    @property
    def calls(self) -> int:
        return len(self._finishes)

    def clock(self) -> float:
        self._now += _PYTHON_SECONDS
        self.pending = sum(finish > self._now for finish in self._finishes)
        self.read_at = self._running_line()
        return self._now

    def work(self, argument: jax.Array | PendingArray) -> PendingArray:
        """Stands for a jitted function: the first call compiles, and each returns at once."""
        self.called_at = self._running_line()
        self._now += _PYTHON_SECONDS if self._finishes else self._compiling
        self._finishes.append(max([self._now, *self._finishes[-1:]]) + self._running)
        wait = functools.partial(self._wait_until, self._finishes[-1])
        return PendingArray(np.ones(argument.shape, np.float32), wait)

    def _running_line(self) -> Span | None:
        stack = traceback.walk_stack(sys._getframe())
        lines = (line for frame, line in stack if frame.f_code.co_filename == self._file)
        return next((Span(self._file, line, line) for line in lines), None)

    def _wait_until(self, finish: float) -> None:
        self._now = max(self._now, finish)


class PendingArray(NDArrayOperatorsMixin):
    """Like a JAX array, it waits when its values are needed, and not to compute with them."""

    def __init__(self, values: np.ndarray, wait: Callable[[], None]) -> None:
        self._values, self._wait = np.asarray(values), wait

    def block_until_ready(self) -> PendingArray:
        self._wait()
        return self

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        self._wait()
        return np.array(self._values, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        values = (each._values if isinstance(each, PendingArray) else each for each in inputs)
        return PendingArray(getattr(ufunc, method)(*values, **options), self._wait)

    def __jax_array__(self) -> jax.Array:
        return jax.device_put(self.__array__())

    def __float__(self) -> float:
        return float(self.__array__())

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __repr__(self) -> str:
        return repr(self.__array__())

    def __getitem__(self, index: Any) -> PendingArray:
        return PendingArray(self._values[index], self._wait)

    def copy_to_host_async(self) -> None:
        """It only starts a transfer."""

    def __getattr__(self, name: str) -> Any:
        if name in ("item", "tolist"):
            return getattr(self.__array__(), name)
        if name in _KNOWN_AT_ONCE:
            return getattr(jax.device_put(self._values), name)
        if name.startswith("_") or not callable(method := getattr(self._values, name, None)):
            raise AttributeError(f"The grader's simulated array has no attribute {name!r}")
        return lambda *args, **options: PendingArray(method(*args, **options), self._wait)


# JAX's own functions need real values. So they wait, where they would not for a real array.
jax.tree_util.register_pytree_node(
    PendingArray,
    lambda pending: ([pending.__jax_array__()], None),
    lambda _, leaves: next(iter(leaves)),
)
