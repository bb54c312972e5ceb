"""Notices JAX calls between two readings of a clock, and whether the program waits for them there.

Asking a result whether it is ready would tell nothing, since small calls finish at once and other
observers wait for theirs. It is sure to be ready only if the program has waited for it.
"""

from __future__ import annotations

import ast
import collections
import contextlib
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import jax

from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.diagnosis.observers.results import feeds_back, feeds_next_pass
from jaxcrimes.diagnosis.observers.timing.stopwatches import (
    Stopwatch,
    may_wait,
    stopwatch_around,
)
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.scope import is_users, unwrapped
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.evidence.code.syntax import loop_around, statement_path
from jaxcrimes.evidence.code.uses import uses_of
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.contents import contents
from jaxcrimes.source import Span

_MOST_RESULTS = 2000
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
        calls: Those that the code between the readings made.
        is_awaited: Whether the program waited for a result of theirs in time.
        carried: How many calls ran in a loop that feeds their results back in.
    """

    stopwatch: Stopwatch
    calls: list[Span] = field(default_factory=list)
    is_awaited: bool = False
    carried: int = 0


class Timing(Observer):
    def prepare(self) -> None:
        self._timed: dict[Span, TimedCalls] = {}
        self._notes: weakref.WeakKeyDictionary[CallSite, tuple[TimedCalls, bool] | None]
        self._notes = weakref.WeakKeyDictionary()
        self._stopwatches: dict[tuple[Span, bool], Stopwatch | None] = {}
        self._running: TimedCalls | None = None
        # By their ids, the latest arrays that were made since each clock started.
        self._results: collections.OrderedDict[int, TimedCalls] = collections.OrderedDict()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        yield
        for timed in self._timed.values():
            self.report(timed)

    def on_jit_call(self, call: JitCall) -> None:
        if (site := call.site) is None:
            return
        if site not in self._notes:
            is_own = is_users(unwrapped(call.function))
            is_work = is_own or (call.jaxpr is not None and contents(call.jaxpr) - _TRIVIAL)
            self._notes[site] = self._note() if is_work else None
        self.hears_repeats = bool(self._timed)
        self.on_repeat(site, call.result)

    def on_repeat(self, site: CallSite, result: Any) -> None:
        if noted := self._notes.get(site):
            timed, is_carried = noted
            timed.carried += is_carried
            self._running = timed
        if self._running and not self._running.is_awaited:
            for leaf in jax.tree.leaves(result):
                self._results[id(leaf)] = self._running
            while len(self._results) > _MOST_RESULTS:
                self._results.popitem(last=False)

    def on_conversion(self, array: jax.Array, method: str) -> None:
        if (timed := self._results.get(id(array))) and not timed.is_awaited:
            timed.is_awaited = any(map(timed.stopwatch.holds, live_stack()))

    def _note(self) -> tuple[TimedCalls, bool] | None:
        """The call's record, and whether it is a step of a loop that carries its result."""
        frames = live_frames()
        stack: Stack = ()
        for depth in reversed(range(len(frames))):
            frame, span = frames[depth]
            if not (path := statement_path(span)):
                return None
            call = Expression(path[0], span.file, frames[: depth + 1])  # type: ignore[arg-type]
            stack += (call.span,)
            # Every operation of a model has the same outer lines, and reading those is slow.
            if (line := (span, _is_run_by_timeit(frame))) not in self._stopwatches:
                self._stopwatches[line] = stopwatch_around(call, line[1])
            if stopwatch := self._stopwatches[line]:
                break
        else:
            return None
        timed = self._timed.setdefault(stopwatch.stop, TimedCalls(stopwatch))
        timed.calls.append(stack[-1])
        timed.is_awaited |= may_wait(stack, stopwatch)
        return timed, any(_is_carried(stack, at, stopwatch) for at in range(len(stack)))


def _is_run_by_timeit(frame: FrameType) -> bool:
    return frame.f_back is not None and frame.f_back.f_code.co_filename == "<timeit-src>"


def _is_carried(stack: Stack, at: int, stopwatch: Stopwatch) -> bool:
    """Whether a loop around `stack[at]`, inside the timed stretch, builds on what it returns."""
    loop = loop_around(stack[at])
    is_outside = loop and not stopwatch.holds(Span.of_node(stack[at].file, loop))  # type: ignore[arg-type]
    if loop is None or (at == len(stack) - 1 and is_outside):
        return False
    is_kept = any(
        isinstance(use.node, ast.Assign) and not use.is_handed_on
        for use in uses_of(stack[: at + 1])
    )
    return is_kept or feeds_next_pass(stack[at]) or feeds_back(stack[at], stack[at])
