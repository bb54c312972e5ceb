"""Follows the user's Python, instruction by instruction, but only while JAX traces it."""

from __future__ import annotations

import collections
import contextlib
import dis
import re
import sys
import threading
import types
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.observing import Mode, current_mode, cut_from_gradient
from jaxcrimes._jax_compat.tracebacks import peek_locals
from jaxcrimes.diagnosis._state import Closure, Namespace, is_users, names_used_by, reachable
from jaxcrimes.diagnosis._state_changes import StateSnapshot
from jaxcrimes.diagnosis._state_follower import StateFollower, follow_instructions, start_tracing
from jaxcrimes.diagnosis.silent._cut_gradient import cut_gradient
from jaxcrimes.diagnosis.silent._frozen import Read, read_at
from jaxcrimes.diagnosis.silent._host_calls import host_call
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, calling_user_frame, frame_span, is_user_file

# Eager `grad` and `vmap` run the Python on every call, and the first few tell all there is.
_MOST_VISITS = 4
_NEAREST_CALLERS = 16
_LOADS = frozenset(
    code
    for name, code in dis.opmap.items()
    if name.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"))
)
Add = Callable[..., None]


class TracedCode:
    def __init__(self, add: Add) -> None:
        self._add = add
        self._visits: collections.Counter[tuple[str, CodeType, Mode]] = collections.Counter()
        self._regions: list[_Region] = []
        self._reads: list[Read] | None = None

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        previous = start_tracing(self._enter)
        try:
            yield
        finally:
            sys.settrace(previous)

    def take_reads(self) -> tuple[Read, ...] | None:
        """The outer state read by the traces since the last call; None if there were none."""
        reads, self._reads = self._reads, None
        return None if reads is None else tuple(reads)

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if not is_user_file(code.co_filename):
            if (
                code.co_name == "_item"
                and cut_from_gradient(frame)
                and (at := calling_user_frame())
            ):
                self._add(cut_gradient(frame_span(at)))
            return None
        mode = current_mode()
        if code.co_name == "<module>" or (mode is Mode.EAGER and not self._regions):
            return None
        if not self._regions or (mode is Mode.STAGED and self._regions[-1].mode is not mode):
            if mode is Mode.STAGED and self._reads is None:
                self._reads = []
            self._visits[code.co_filename, code, mode] += 1
            if self._visits[code.co_filename, code, mode] > _MOST_VISITS:
                return None
            try:
                self._regions.append(_Region(frame, mode, self._add))
            except Exception:  # An exception here would be raised in the user's program.
                return None
        return follow_instructions(frame, self._step)

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._regions:
            return None
        region = self._regions[-1]
        with contextlib.suppress(Exception):
            region.step(frame, event)
        if event == "return" and frame is region.frame:
            self._regions.pop()
            with contextlib.suppress(Exception):
                reads = region.finish()
                self._reads = self._reads if self._reads is None else [*self._reads, *reads][-200:]
                if self._regions:
                    self._regions[-1].forget_changes()
        return self._step


class _Region:
    """One stay in the user's code under a transformation, from its outermost frame."""

    def __init__(self, frame: FrameType, mode: Mode, add: Add) -> None:
        self.frame, self.mode, self._add = frame, mode, add
        self._outer = _outliving_variables(frame)
        self._cells = _cells_of(frame) if mode is Mode.STAGED else {}
        self._follower = StateFollower(_snapshot(frame, self._outer, self._cells), True)
        self._seen: set[tuple[CodeType, int]] = set()
        self._reads: dict[Any, Read] = {}

    def step(self, frame: FrameType, event: str) -> None:
        running = self._follower.step(frame, event)
        place = frame.f_code, frame.f_lasti
        if event != "opcode" or self.mode is not Mode.STAGED or place in self._seen:
            return
        self._seen.add(place)
        if running:
            self._add(host_call(frame, running))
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
            self._add(*filter(self._is_a_mistake, changes))
        # What the trace itself changed is a side effect, or a cache, and not stale.
        return [read for read in self._reads.values() if read.look() == read.seen]

    def _is_a_mistake(self, change: Finding) -> bool:
        if change.message.startswith("This stores a tracer"):
            return True
        line = change.excerpt.text if change.excerpt else ""
        # Another thread may have made the change, unless the line looks the part.
        is_alone = threading.active_count() == 1
        if change.message.startswith("This draws"):
            is_this_line = is_alone or bool(re.search("rand|rng|gen", line, re.IGNORECASE))
            return self.mode is not Mode.DIFFERENTIATED and is_this_line
        changed = re.findall(r"\w+", change.message.split("`")[1])
        is_this_line = is_alone or any(word in line for word in changed)
        counts_traces = re.search("trace|compil", " ".join(changed), re.IGNORECASE)
        return self.mode is Mode.STAGED and is_this_line and not counts_traces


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
