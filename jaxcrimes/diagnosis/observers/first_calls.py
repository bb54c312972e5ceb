"""Reports the first call of each jitted function of the user's that takes `**kwargs`."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from types import CodeType

from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.scope import unwrapped
from jaxcrimes.source import is_user_file


@dataclass(frozen=True)
class FirstCall:
    call: UserCall


class FirstCalls(Observer):
    def prepare(self) -> None:
        self._seen: set[CodeType] = set()

    def on_jit_call(self, call: JitCall) -> None:
        if not call.is_cold:
            return
        code = getattr(unwrapped(call.function), "__code__", None)
        if code and code.co_flags & inspect.CO_VARKEYWORDS and code not in self._seen:
            self._seen.add(code)
            if is_user_file(code.co_filename) and (found := UserCall.in_frames(live_frames())):
                self.report(FirstCall(found))
