"""Notices the calls of Flax, Optax and Equinox that a program makes, and what becomes of state.

Each of the user's calls is read once, when the first operation under it is heard.
"""

from __future__ import annotations

import ast
import collections
import contextlib
import dataclasses
import enum
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

import jax

from jaxcrimes.diagnosis.observers.observer import JitCall, Observer
from jaxcrimes.diagnosis.observers.training.state_flow import Dropped, fate
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import Frames, live_frames
from jaxcrimes.evidence.code.models import (
    EXAMPLE_OPTIMISERS,
    Job,
    holds_arrays,
    is_a,
    job_of,
)
from jaxcrimes.evidence.code.scope import Scope, is_users, unwrapped
from jaxcrimes.evidence.code.syntax import is_loop_body, loop_around
from jaxcrimes.evidence.code.uses import Keys
from jaxcrimes.source import (
    Span,
    calling_user_frame,
    defined_as,
    enclosing_nodes,
    enclosing_scopes,
    is_user_file,
)

_LIBRARIES = ("optax", "flax", "equinox", EXAMPLE_OPTIMISERS)
# Where `has_aux` puts the second part of a function's result.
_AUXILIARY = {"value_and_grad": (0, 1), "grad": (1,)}
_SAME_RESULT = ("jit", "pjit", "pmap", "vmap", "checkpoint", "remat", "shard_map", "named_call")


class Kind(enum.Enum):
    PARAMETERS = enum.auto()
    UPDATES = enum.auto()
    OPTIMISER = enum.auto()
    STATISTICS = enum.auto()
    ABSENT_STATISTICS = enum.auto()  # They may change, and none were passed in.


@dataclass(frozen=True)
class NewState:
    """State that the library call `source` made, at `place` in a result or dropped at `lost_at`."""

    kind: Kind
    source: Span
    place: Keys = ()
    lost_at: Span | None = None
    name: str = ""


@dataclass(frozen=True)
class LostState:
    """New state is dropped in each pass of the loop that is around `repeated`.

    `is_kept_elsewhere` says whether any other line does keep state of this kind, and `trains`
    whether the program takes gradients or updates parameters at all.
    """

    state: NewState
    repeated: Span
    is_kept_elsewhere: bool = False
    trains: bool = False


@dataclass(frozen=True)
class FreshState:
    """`made` makes the state that the update at `used` gets, in every pass that runs `repeated`."""

    made: Span
    used: Span
    repeated: Span
    job: Job


@dataclass(frozen=True)
class LibraryCall:
    """A call into Optax, while it runs."""

    call: UserCall


class Training(Observer):
    def prepare(self) -> None:
        # Hashing a code object is slow. It is kept, so that its id is not handed out again.
        self._seen: dict[tuple[int, int], CodeType] = {}
        self._results: dict[CodeType, set[NewState]] = collections.defaultdict(set)
        self._lost: list[LostState] = []
        self._kept: set[Kind] = set()
        self._makers: dict[Span, tuple[Job, ast.AST | None]] = {}
        self._trains = self._normalises = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        finally:  # Only now is it known what the other lines keep.
            for lost in self._lost:
                if lost.state.kind is Kind.ABSENT_STATISTICS and not self._normalises:
                    continue
                is_kept = lost.state.kind in self._kept
                self.report(
                    dataclasses.replace(lost, is_kept_elsewhere=is_kept, trains=self._trains)
                )

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        self._note(whole_stack=True)

    def on_jit_call(self, call: JitCall) -> None:
        self._note(whole_stack=call.is_cold)

    def _note(self, whole_stack: bool) -> None:
        """A layer's own lines are seen under `init`, before the `apply` that matters calls them."""
        frame = None if sys.modules.keys().isdisjoint(_LIBRARIES) else calling_user_frame()
        while frame is not None:
            if (
                is_user_file(frame.f_code.co_filename)
                and (id(frame.f_code), frame.f_lasti) not in self._seen
            ):
                return self._read_new_calls()
            frame = frame.f_back if whole_stack else None

    def _read_new_calls(self) -> None:
        frames = live_frames()
        for depth, (each, _) in enumerate(frames, 1):
            if (id(each.f_code), each.f_lasti) not in self._seen:
                self._seen[id(each.f_code), each.f_lasti] = each.f_code
                self._read(frames[:depth])

    def _read(self, frames: Frames) -> None:
        scope = Scope.of(frames[-1][0])
        node = next(iter(enclosing_nodes(frames[-1][1])), None)
        if not isinstance(node, ast.Call):
            return
        function, job = unwrapped(scope.value_of(node.func)), job_of(node, scope)
        states = set(self._results.get(getattr(function, "__code__", None), ()))  # type: ignore[arg-type]
        is_stateful = any(is_a(scope.value_of(each), "equinox", "State") for each in node.args)
        is_optax = scope.library_of(node) == "optax"
        layers = (scope.value_of(getattr(node.func, "func", node.func)), function)
        self._normalises |= any(defined_as(each) == ("flax", "BatchNorm") for each in layers)
        if not (job or states or is_stateful or is_optax):
            return
        call = UserCall.at(Expression(node, frames[-1][1].file, frames))
        if is_optax:
            self.report(LibraryCall(call))
        is_fresh = False
        if job in (Job.START, Job.INIT):
            repeated = _innermost_repeat([span for _, span in frames])
            self._makers[call.span] = job, _loop_of(repeated) if repeated else None
        elif job in (Job.UPDATE, Job.STEP, Job.STEP_IN_PLACE):
            self._trains = True
            is_fresh = self._note_makers(call, frames)
        if is_stateful and _is_training_layer(call):
            states = {NewState(Kind.STATISTICS, call.span, (1,))}
        elif job and not is_users(function):
            states = {s for s in _made_by(job, call) if not (is_fresh and s.kind is Kind.OPTIMISER)}
        self._follow(_through(call, states) if not job else states, frames)

    def _follow(self, states: set[NewState], frames: Frames) -> None:
        """From the call that the last frame makes, outwards until a loop repeats it."""
        frame, span = frames[-1]
        onward = set()
        for state in sorted(states, key=lambda each: each.kind.value):
            end = Dropped() if state.lost_at else fate(span, state.place)
            if isinstance(end, Dropped) and not state.lost_at:
                state = dataclasses.replace(state, lost_at=span, name=end.name)
            if end is None or (isinstance(end, tuple) and is_loop_body(span)):
                self._kept.add(state.kind)
            elif isinstance(end, tuple):
                onward.add(dataclasses.replace(state, place=end))
            elif loop_around(span) or is_loop_body(span):
                self._lost.append(LostState(state, span))
            else:
                onward.add(state)
        self._results[frame.f_code] |= onward
        if onward and (caller := UserCall.in_frames(frames[:-1])):
            self._trains |= caller.wrapper(*_AUXILIARY) is not None
            function = unwrapped(caller.function)
            is_direct = getattr(function, "__code__", None) is frame.f_code
            if not is_direct:  # There is no telling where a library puts the result.
                self._kept |= {state.kind for state in onward if not state.lost_at}
                onward = {state for state in onward if state.lost_at}
            self._follow(_through(caller, onward), frames[:-1])

    def _note_makers(self, call: UserCall, frames: Frames) -> bool:
        """Report state that this update gets from a call in the same pass of the same loop."""
        if (repeated := _innermost_repeat([span for _, span in frames])) is None:
            return False
        givers = [each.expression for each in call.arguments if each.expression]
        steps = {step.span for giver in givers for step in giver.history()}
        fresh = [
            FreshState(made, call.span, repeated, job)
            for made, (job, loop) in self._makers.items()
            if made in steps and loop is _loop_of(repeated)
        ]
        for each in fresh:
            self.report(each)
        return bool(fresh)


def _innermost_repeat(stack: list[Span]) -> Span | None:
    return next((span for span in reversed(stack) if _loop_of(span)), None)


def _loop_of(span: Span) -> ast.AST | None:
    body = enclosing_scopes(span)[0] if is_loop_body(span) else None
    return loop_around(span) or body


def _made_by(job: Job, call: UserCall) -> Iterator[NewState]:
    if job is Job.STEP:
        yield NewState(Kind.PARAMETERS, call.span)
    elif job is Job.UPDATE:
        yield NewState(Kind.UPDATES, call.span, (0,))
        given = call.argument("state")
        if given and holds_arrays(given.value):  # Plain descent has no state to lose.
            yield NewState(Kind.OPTIMISER, call.span, (1,))
    elif job is Job.APPLY:
        yield from _statistics_of(call)


def _statistics_of(call: UserCall) -> Iterator[NewState]:
    """A collection that goes in and is mutable. What is only sown does not go in."""
    mutable, given = call.argument("mutable"), call.argument("variables")
    given = given or next(iter(call.arguments), None)
    if not (mutable and given) or not isinstance(given.value, Mapping):
        return
    passed, names = set(given.value) - {"params"}, mutable.value
    if isinstance(names, str | list | tuple | set):
        names = {names} if isinstance(names, str) else set(names)
    else:
        names = passed if names is True else set()
    if "batch_stats" in names - passed:
        yield NewState(Kind.ABSENT_STATISTICS, call.span, lost_at=call.span)
    elif names & passed:
        yield NewState(Kind.STATISTICS, call.span, (1,))


def _is_training_layer(call: UserCall) -> bool:
    """An Equinox layer's `inference` flags are its only leaves that are True."""
    if not is_a(call.function, "equinox", "Module") or call.argument("inference"):
        return False
    return not any(leaf is True for leaf in jax.tree.leaves(call.function))


def _through(call: UserCall, states: set[NewState]) -> set[NewState]:
    """The same states, at their places in what the transformations around the function return."""
    for wrapper in reversed(call.callee.wrappers):
        if wrapper.name not in _SAME_RESULT:
            start = _AUXILIARY.get(wrapper.name)
            states = {
                dataclasses.replace(each, place=(*(start or ()), *each.place[1:]))
                for each in states
                if each.lost_at or (start and each.place[:1] == (1,))
            }
    return states
