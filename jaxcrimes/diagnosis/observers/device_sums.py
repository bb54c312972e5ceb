"""Reports gradients inside `shard_map` that are sums over the devices, and are used as if not."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.manual_axes import manual_axes, varying_axes
from jaxcrimes._jax_compat.observing import Mode, current_mode, in_backward_pass, unobserved
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer, is_real
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.evidence.programs.device_sums import SPREAD, SUM, SummedGradient, misused_sums


class DeviceSums(Observer):
    def prepare(self) -> None:
        # An un-jitted `shard_map` has no program, so what its body does is heard step by step.
        self._summed_at: Stack = ()
        self._has_total = False
        self._sums: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def on_jit_call(self, call: JitCall) -> None:
        if call.is_cold and current_mode() is not Mode.STAGED:
            for found in misused_sums(call.jaxpr):
                self.report(found)

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        if name not in (SUM, SPREAD, "jit", "shard_map"):
            return
        if (name == "jit" and not manual_axes()) or current_mode() is Mode.STAGED:
            return
        if name == "shard_map":
            self._examine_results(list(result))
            self.prepare()
        elif in_backward_pass():
            self._note_sums(name, args, result if name == "jit" else [result])
        elif name == SPREAD and id(args[0]) in self._sums:
            self._sums[id(result)] = result
        elif name == SUM and id(args[0]) in self._sums:
            for axis in _varying(args[0]) - _varying(result):
                self.report(SummedGradient(self._summed_at, axis, live_stack()))

    def _note_sums(self, name: str, args: Sequence[Any], results: Sequence[Any]) -> None:
        """A jitted function may hide the sum, or a loss that is one total for all devices."""
        shared = [each for each in args if not _varying(each)]
        self._has_total |= name == SPREAD or any(np.ndim(each) == 0 for each in shared)
        for each in results if len(shared) < len(args) and not self._has_total else ():
            if not _varying(each) and isinstance(each, jax.core.Tracer):
                self._summed_at, self._sums[id(each)] = live_stack(), each

    def _examine_results(self, arrays: list[Any]) -> None:
        if self._summed_at and not self._has_total and is_real(arrays):
            with unobserved():
                for axis in {axis for each in arrays for axis in _axes_of_copies(each)}:
                    self.report(SummedGradient(self._summed_at, axis, is_followed=False))


def _varying(value: Any) -> frozenset[object]:
    return varying_axes(jax.typeof(value))


def _axes_of_copies(array: jax.Array) -> list[object]:
    """The mesh axes that it is split over, if its blocks are all the same, and not zero."""
    if not array.is_fully_addressable or not jax.dtypes.issubdtype(array.dtype, np.floating):
        return []
    first, *others = (np.asarray(each.data) for each in array.addressable_shards)
    # A single number from each device is more likely the mean loss.
    are_copies = first.size > 1 and first.any() and all(np.array_equal(first, e) for e in others)
    return (
        jax.tree.leaves(tuple(getattr(array.sharding, "spec", ()))) if are_copies and others else []
    )
