"""Reports each `pure_callback` that is traced and then left out of the compiled program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jaxcrimes._jax_compat.observing import Mode, current_mode, in_backward_pass
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.stacks import live_stack
from jaxcrimes.evidence.programs.callbacks import PURE, Callback, dropped_callbacks


@dataclass(frozen=True)
class DroppedCallback:
    callback: Callback


class Callbacks(Observer):
    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        """One with no result is left out even where nothing is jitted."""
        if name == PURE and not result and (stack := live_stack()):
            self.report(DroppedCallback(Callback(stack, PURE, ())))

    def on_jit_call(self, call: JitCall) -> None:
        if call.is_cold and current_mode() is not Mode.STAGED and not in_backward_pass():
            for callback in dropped_callbacks(call.jaxpr):
                self.report(DroppedCallback(callback))
