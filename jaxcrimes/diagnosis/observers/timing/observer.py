"""Notices JAX calls between two readings of a clock, and reads the code there for a wait.

Whether a result happens to be ready tells nothing: small calls finish at once, and other observers
wait for theirs. So any code that might wait counts as waiting.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from types import FrameType

from jaxcrimes._jax_compat.observing import Mode, current_mode
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.diagnosis.observers.results import feeds_back
from jaxcrimes.diagnosis.observers.timing.stopwatches import (
    Stopwatch,
    may_wait_after,
    stopwatch_around,
)
from jaxcrimes.evidence.code.expressions import Expression, live_frames
from jaxcrimes.evidence.code.scope import is_users, unwrapped
from jaxcrimes.evidence.code.syntax import loop_around, statement_path
from jaxcrimes.evidence.programs.contents import contents
from jaxcrimes.source import Span, is_user_file

_MOST_PLACES = 5000
# Making or moving an array, or a key, is not what anyone times.
_TRIVIAL = frozenset(
    {"stage", "convert_element_type", "broadcast_in_dim", "iota", "reshape", "squeeze", "slice"}
    | {"dynamic_slice", "device_put", "copy", "concatenate", "transpose", "jit", "unstack"}
    | {"random_seed", "random_split", "random_wrap", "random_unwrap"}
)


@dataclass
class TimedCalls:
    """What ran between the readings of one stopwatch. Reported when the run ends.

    Attributes:
        unawaited: The calls after which nothing can wait before the clock stops.
        is_awaited: Whether something may wait after another call.
        carried: How many calls ran in a loop that feeds their results back in.
    """

    stopwatch: Stopwatch
    unawaited: list[Span] = field(default_factory=list)
    is_awaited: bool = False
    carried: int = 0


class Timing(Observer):
    def prepare(self) -> None:
        self._timed: dict[Span, TimedCalls] = {}
        self._carried_at: dict[Hashable, TimedCalls | None] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        yield
        for timed in self._timed.values():
            self.report(timed)

    def on_jit_call(self, call: JitCall) -> None:
        if call.is_cold and current_mode() is Mode.STAGED:
            return
        place = id(call.function), *_user_places(sys._getframe(1))
        if place not in self._carried_at and len(self._carried_at) < _MOST_PLACES:
            self._carried_at[place] = None
            is_own = is_users(unwrapped(call.function))
            if is_own or (call.jaxpr is not None and contents(call.jaxpr) - _TRIVIAL):
                self._carried_at[place] = self._note()
        if timed := self._carried_at.get(place):
            timed.carried += 1

    def _note(self) -> TimedCalls | None:
        """Returns the record if the call is a step of a loop that carries its result."""
        frames = live_frames()
        calls: list[Expression] = []
        for depth in reversed(range(len(frames))):
            frame, span = frames[depth]
            if not (path := statement_path(span)):
                return None
            calls.append(Expression(path[0], span.file, frames[: depth + 1]))  # type: ignore[arg-type]
            if stopwatch := stopwatch_around(calls[-1], _is_run_by_timeit(frame)):
                break
        else:
            return None
        timed = self._timed.setdefault(stopwatch.stop, TimedCalls(stopwatch))
        inner = (may_wait_after(each, None) for each in calls[:-1])
        if may_wait_after(calls[-1], stopwatch) or any(inner):
            timed.is_awaited = True
        else:
            timed.unawaited.append(calls[-1].span)
        is_carried = [_is_carried(each.span, None) for each in calls[:-1]]
        return timed if any(is_carried) or _is_carried(calls[-1].span, stopwatch) else None


def _user_places(frame: FrameType | None) -> Iterator[tuple[int, int]]:
    while frame is not None:
        if is_user_file(frame.f_code.co_filename):
            yield id(frame.f_code), frame.f_lasti
        frame = frame.f_back


def _is_run_by_timeit(frame: FrameType) -> bool:
    return frame.f_back is not None and frame.f_back.f_code.co_filename == "<timeit-src>"


def _is_carried(call: Span, stopwatch: Stopwatch | None) -> bool:
    """Whether a loop inside the timed stretch gives the call what it returned before."""
    loop, path = loop_around(call), statement_path(call)
    if loop is None or (stopwatch and not stopwatch.holds(loop)):
        return False
    sets_attribute = any(
        isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        for node in ast.walk(path[-1])
    )
    return sets_attribute or isinstance(path[-1], ast.AugAssign) or feeds_back(call, call)
