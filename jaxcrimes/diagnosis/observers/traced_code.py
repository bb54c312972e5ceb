"""Follows the user's Python, instruction by instruction, but only while JAX traces it."""

from __future__ import annotations

import ast
import collections
import contextlib
import dataclasses
import dis
import re
import threading
import types
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import (
    ITEM_CALLS,
    Mode,
    current_mode,
    takes_differentiated_float,
)
from jaxcrimes.diagnosis.observers.line_tracing import LineTracing
from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.scope import Scope, is_users, remember_globals
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.state.changes import StateChange, StateSnapshot
from jaxcrimes.evidence.state.objects import Closure, Namespace, names_used_by, reachable
from jaxcrimes.evidence.state.outer_reads import Read, read_at, stale_reads
from jaxcrimes.evidence.state.tracing import StateFollower, follow_instructions
from jaxcrimes.source import (
    Span,
    calling_user_frame,
    frame_span,
    is_user_file,
    peek_locals,
    source_line,
)

# Eager `grad` and `vmap` run the Python on every call, and the first few tell all there is.
_MOST_VISITS = 4
_NEAREST_CALLERS = 16
_MOST_READS = 200
_LOADS = frozenset(
    code
    for name, code in dis.opmap.items()
    if name.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"))
)


@dataclass(frozen=True)
class TracedCall:
    """A call is about to run in a trace that will be compiled. `scope` reads its frame."""

    span: Span
    node: ast.Call
    scope: Scope


@dataclass(frozen=True)
class ValueTaken:
    """`.item()` took the number out of a float that is being differentiated.

    `stack` goes out as far as the function whose gradient is taken.
    """

    stack: Stack


@dataclass(frozen=True)
class TraceEntered:
    """A transformation has called a function of the user's. It is for the other observers."""

    frame: FrameType


class TracedCode(Observer):
    def prepare(self) -> None:
        self._visits: collections.Counter[tuple[str, CodeType, Mode]] = collections.Counter()
        self._regions: list[_Region] = []
        self._new_reads: list[Read] = []
        self._reads: weakref.WeakKeyDictionary[AnyJaxpr, list[Read]] = weakref.WeakKeyDictionary()
        self._taken: set[Stack] = set()
        self._tracing = LineTracing(self._enter, self)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        current_mode()  # Its first call traces, which must not happen in the middle of a trace.
        self._item_code = ITEM_CALLS.get()
        with self._tracing.available():
            yield

    def on_repeat(self, site: CallSite, result: Any) -> None:
        if not self._regions:
            self._tracing.note_idle()

    def carry_on_from(self, earlier: TracedCode, starts_again: bool) -> None:
        self._reads = earlier._reads

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return bool(self._new_reads) or jaxpr in self._reads

    def on_jit_call(self, call: JitCall) -> None:
        if call.jaxpr is None or (call.is_cold and current_mode() is Mode.STAGED):
            return
        if call.is_cold and self._new_reads:
            self._reads[call.jaxpr], self._new_reads = self._new_reads, []
        for stale in stale_reads(self._reads.get(call.jaxpr, ())):
            self.report(stale)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        try:  # An exception here would be raised in the user's program.
            if is_user_file(code.co_filename):
                return follow_instructions(frame, self._step) if self._begin(frame) else None
            if code is self._item_code:
                self._note_item(frame)
        except Exception as fault:
            self.guard(fault)
        return None

    def _begin(self, frame: FrameType) -> bool:
        """Whether to follow this frame, for which a region is opened if need be."""
        code, mode = frame.f_code, current_mode()
        if code.co_name == "<module>" and mode is Mode.EAGER and not self._regions:
            self._tracing.pause()
        if code.co_name == "<module>" or (mode is Mode.EAGER and not self._regions):
            return False
        remember_globals(frame)
        if not self._regions or (mode is Mode.STAGED and self._regions[-1].mode is not mode):
            self._visits[code.co_filename, code, mode] += 1
            if self._visits[code.co_filename, code, mode] > _MOST_VISITS:
                return False
            self._tracing.note_use()
            self.report(TraceEntered(frame))
            self._regions.append(_Region(frame, mode, self.report))
        return True

    def _note_item(self, frame: FrameType) -> None:
        user = calling_user_frame()
        if not (user and self._regions and takes_differentiated_float(frame)):
            return
        frames = live_frames()
        inside = frames[[each for each, _ in frames].index(self._regions[0].frame) :]
        if (stack := tuple(span for _, span in reversed(inside))) not in self._taken:
            self._taken.add(stack)
            self.report(ValueTaken(stack))

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if not self._regions:
            return None
        region = self._regions[-1]
        is_over = event == "return" and frame is region.frame
        if is_over:
            self._regions.pop()
        try:
            region.step(frame, event)
            if is_over:
                self._new_reads = [*self._new_reads, *region.finish()][-_MOST_READS:]
                if self._regions:
                    self._regions[-1].forget_changes()
        except Exception as fault:
            self.guard(fault)
        return self._step


class _Region:
    """One stay in the user's code under a transformation, from its outermost frame."""

    def __init__(self, frame: FrameType, mode: Mode, report: Callable[[object], None]) -> None:
        self.frame, self.mode, self._report = frame, mode, report
        self._outer = _outliving_variables(frame)
        self._cells = _cells_of(frame) if mode is Mode.STAGED else {}
        self._follower = StateFollower(_snapshot(frame, self._outer, self._cells), True)
        self._seen: set[tuple[CodeType, int]] = set()
        self._reads: dict[ast.expr, Read] = {}

    def step(self, frame: FrameType, event: str) -> None:
        running = self._follower.step(frame, event)
        place = frame.f_code, frame.f_lasti
        if event != "opcode" or self.mode is not Mode.STAGED or place in self._seen:
            return
        self._seen.add(place)
        if running:
            for node in statement_path(running)[:1]:
                if isinstance(node, ast.Call):
                    self._report(TracedCall(running, node, Scope.of(frame)))
        elif frame.f_code.co_code[frame.f_lasti] in _LOADS and (
            read := read_at(frame, frame_span(frame), self._outer, self._cells)
        ):
            self._reads[read.node] = read

    def forget_changes(self) -> None:
        """An inner region has accounted for them."""
        self._follower.snapshot.change_made_by(Span("", 1, 1), excuse_caches=False)

    def finish(self) -> list[Read]:
        followed = len(self._follower.changes)
        kept_track = self._follower.finish()
        if not self._follower.snapshot.is_as_it_began():
            changes = self._follower.changes[: None if kept_track else followed]
            for change in filter(_is_this_threads, changes):
                self._report(dataclasses.replace(change, mode=self.mode))
        # What the trace itself changed is a side effect, or a cache, and not stale.
        return [read for read in self._reads.values() if read.look() == read.seen]


def _is_this_threads(change: StateChange) -> bool:
    """Another thread may have made the change, unless the line reaches for what changed."""
    if change.stores_tracer or threading.active_count() == 1:
        return True
    span = change.span
    if change.is_generator:
        call = next(iter(statement_path(span)), None)
        if Scope.at(span).library_of(call) in ("random", "numpy"):
            return True
    words = set(re.findall(r"\w+", source_line(span.file, span.line)))
    return not words.isdisjoint(re.findall(r"\w+", change.name))


def _outliving_variables(frame: FrameType) -> dict[str, Any]:
    """Its closure, its defaults, and those arguments that JAX passes on without copying them."""
    code, variables = frame.f_code, peek_locals(frame)
    return {
        name: value
        for name, value in variables.items()
        if name in code.co_freevars or (code.co_name != "__init__" and _is_plain_object(value))
    }


def _is_plain_object(value: Any) -> bool:
    """Flax and Equinox make their modules anew inside a trace, and may change those."""
    bases = type(value).__mro__[:-1]
    is_own = bool(bases) and all(is_users(base) or base.__module__ == "abc" for base in bases)
    return is_own and jax.tree_util.all_leaves([value])


def _cells_of(frame: FrameType) -> dict[str, Any]:
    """A frame does not give out its closure's cells, but the function that it runs does."""
    code = frame.f_code
    if not code.co_freevars:
        return {}
    variables = peek_locals(frame)
    for value in _functions_near(frame):
        if isinstance(value, types.FunctionType) and value.__code__ is code:
            cells = dict(zip(code.co_freevars, value.__closure__ or (), strict=True))
            with contextlib.suppress(ValueError, KeyError):
                if all(cells[name].cell_contents is variables[name] for name in cells):
                    return cells
    return {}


def _functions_near(frame: FrameType) -> Iterator[Any]:
    """Whoever called it holds it, as a rule, and JAX's callers are not far up."""
    caller = frame.f_back
    for _ in range(_NEAREST_CALLERS):
        if caller is None:
            return
        yield from peek_locals(caller).values()
        caller = caller.f_back


def _snapshot(frame: FrameType, outer: dict[str, Any], cells: dict[str, Any]) -> StateSnapshot:
    """Of the globals, only those that this function or one that it can reach mentions."""
    names = names_used_by(frame.f_code)
    while True:
        roots = {"": Namespace(frame.f_globals, names), **outer}
        functions = [
            thing
            for _, thing in reachable(roots, names)
            if isinstance(thing, types.FunctionType) and is_users(thing)
        ]
        wider = names.union(*(names_used_by(function.__code__) for function in functions))
        if wider == names:
            own = frame.f_globals.get(frame.f_code.co_name)
            return StateSnapshot({**roots, frame.f_code.co_name: own, " ": Closure(cells)}, names)
        names = wider
