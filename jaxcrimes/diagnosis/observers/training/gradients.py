"""Notices the leaves to which a derivative of the user's gives no gradient, whatever the inputs."""

from __future__ import annotations

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

import jax

from jaxcrimes._jax_compat.derivatives import Hearer, Recording, Request, hearing_derivatives
from jaxcrimes._jax_compat.observing import Mode, current_mode, is_unobserved
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.code.arguments import path_text
from jaxcrimes.evidence.code.functions import innermost_function
from jaxcrimes.evidence.code.leaf_names import Keys, named_leaves, shortest_names
from jaxcrimes.evidence.code.scope import Scope, is_users
from jaxcrimes.evidence.code.stacks import Stack, live_instructions, live_stack
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.programs.gradient_flow import End, Ending, endings
from jaxcrimes.evidence.state.outer_values import (
    OuterValue,
    bound_arguments,
    holder_of,
    outer_values,
)
from jaxcrimes.source import Span, defined_as

# An eager function may take another branch on a later call, and use its argument there.
_CALLS_TO_SETTLE = 8
_MOST_PLACES = 256


@dataclass(frozen=True)
class Copy:
    """The function reads `text` at `span`, which is like its argument, or `is_same` as it."""

    span: Span
    text: str
    is_same: bool


@dataclass(frozen=True)
class LostGradient:
    """The derivative of `function`, asked for at `asked`, gives nothing to the leaves `names`.

    Attributes:
        ending: Its stack goes out as far as `function`.
        is_whole: Whether no other leaf gets a gradient either.
        is_tree: Whether the leaves are in a container, as parameters are.
        rule: The custom rule at which the path ends, if it does.
    """

    function: Callee
    asked: Stack
    names: tuple[str, ...]
    ending: Ending
    is_whole: bool = False
    is_tree: bool = False
    is_jacobian: bool = False
    copy: Copy | None = None
    rule: Callee | None = None


@dataclass(frozen=True)
class _Leaf:
    keys: Keys
    shape: tuple[int, ...]

    def is_like(self, other: _Leaf) -> bool:
        """One loss may take the whole tree and another a part of it, by any name."""
        pairs = zip(reversed(self.keys[1:]), reversed(other.keys[1:]), strict=False)
        return self.shape == other.shape and all(
            path_text((a,)) == path_text((b,)) for a, b in pairs
        )


@dataclass
class _Derivative:
    """All the calls from one place. `lost` holds the leaves that none of them has reached."""

    function: Callee
    asked: Stack
    leaves: list[_Leaf]
    is_jacobian: bool
    calls: int = 0
    is_settled: bool = False
    is_reported: bool = False
    copy: Copy | None = None
    lost: dict[int, Ending] = field(default_factory=dict)
    reached: set[int] = field(default_factory=set)
    recording: Recording | None = None

    @property
    def is_whole(self) -> bool:
        return len(self.lost) == len(self.leaves)

    @property
    def is_tree(self) -> bool:
        return any(len(leaf.keys) > 1 for leaf in self.leaves)


class Gradients(Observer, Hearer):
    def prepare(self) -> None:
        self._places: dict[Hashable, _Derivative] = {}
        self._rules: dict[tuple[str, int], tuple[bool, ...]] = {}
        self._rule_functions: dict[str, Callee] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with hearing_derivatives(self):
            yield
        for each in self._places.values():
            if each.recording and self._rule_functions:
                self._read(each)
        # A program that has failed may not have come to the loss that trains the rest.
        if not isinstance(sys.exception(), Exception):
            for each in self._places.values():
                self._report(each, self._left_over(each))

    def on_fault(self, error: Exception) -> None:
        self.guard(error)

    def on_rule(self, rule: str, function: object, is_passed: tuple[bool, ...]) -> None:
        if not all(is_passed) and rule not in self._rule_functions:
            self._rule_functions[rule] = Callee.of_function(function)
        before = self._rules.get((rule, len(is_passed)), is_passed)
        self._rules[rule, len(is_passed)] = tuple(map(max, before, is_passed))

    def on_request(self, request: Request) -> Callable[[Recording], None] | None:
        function = _users_function(request.function)
        # JAX's own check for leaks would find the tracers that a recording refers to.
        if function is None or is_unobserved() or jax.config.jax_check_tracer_leaks:  # type: ignore[attr-defined]
            return None
        arguments = [request.args[at] for at in request.positions]
        code = innermost_function(function)[0].__code__  # type: ignore[attr-defined]
        calls = tuple((id(each), offset) for each, offset in live_instructions())
        place = code, calls, request.positions, len(jax.tree.leaves(arguments))
        if (known := self._places.get(place)) is None:
            if len(self._places) >= _MOST_PLACES:
                return None
            known = self._places[place] = _describe(function, request)
        known.calls += 1
        is_open = known.lost and not known.is_reported and _is_due(known.calls)
        if known.calls > 1 and not is_open:
            return None
        known.is_settled = current_mode() is Mode.STAGED or known.calls >= _CALLS_TO_SETTLE
        return functools.partial(self._receive, known, function, request)

    def _receive(
        self, known: _Derivative, function: object, request: Request, recording: Recording
    ) -> None:
        known.recording = recording
        self._read(known)
        kinds = {ending.kind for ending in known.lost.values()}
        if known.is_whole and kinds == {End.UNUSED} and known.calls == 1:
            known.copy = _copy_read(function, request, known)
        is_plain = known.copy.is_same if known.copy else kinds.isdisjoint((End.UNUSED, End.RULE))
        if known.is_whole and is_plain and known.is_settled and not known.is_jacobian:
            self._report(known, known.lost)

    def _read(self, known: _Derivative) -> None:
        assert known.recording
        found = endings(*known.recording, self._rules)
        # A backward rule runs only after the recording, so its verdict comes on a second reading.
        known.reached |= {at for at in range(len(known.leaves)) if at not in found}
        known.lost = {
            at: end for at, end in found.items() if at not in known.reached or end.kind is End.RULE
        }

    def _left_over(self, known: _Derivative) -> dict[int, Ending]:
        """Without the leaves that are another derivative's business."""
        if not known.lost:
            return {}
        others = [each for each in self._places.values() if each is not known and each.recording]
        elsewhere = {
            leaf for each in others for at, leaf in enumerate(each.leaves) if at not in each.lost
        }
        # A function need not depend on each of the arguments by which it is differentiated.
        has_sibling = not known.is_whole or any(
            each.function.function is known.function.function and not each.is_whole
            for each in others
        )

        def is_excused(leaf: _Leaf, ending: Ending) -> bool:
            is_cut, is_bare = ending.kind in (End.FLAT, End.RULE), len(leaf.keys) == 1
            if known.is_jacobian and has_sibling and (is_bare or not is_cut):
                return True
            if known.is_whole and (is_cut or known.copy):
                return False
            if ending.kind is End.STATE and not known.is_whole:
                return True
            if is_bare and known.is_whole and has_sibling:
                return True
            return any(leaf.is_like(each) for each in elsewhere if is_bare == (len(each.keys) == 1))

        return {at: end for at, end in known.lost.items() if not is_excused(known.leaves[at], end)}

    def _report(self, known: _Derivative, lost: dict[int, Ending]) -> None:
        """One event, for the ending that says most; and one for each other place that cuts."""
        if known.is_reported or not lost:
            return
        known.is_reported = True
        groups: dict[Ending, list[int]] = {}
        for at, ending in sorted(lost.items(), key=lambda each: each[1].kind.value):
            inside = tuple(span for span in ending.stack if span not in known.asked)
            groups.setdefault(replace(ending, stack=inside), []).append(at)
        first = next(iter(groups))
        if known.is_whole and first.kind not in (End.FLAT, End.RULE):
            groups = {first: list(lost)}
        every = [leaf.keys for leaf in known.leaves]
        for ending, leaves in groups.items():
            if ending is first or ending.kind in (End.FLAT, End.RULE):
                names = shortest_names([every[at] for at in leaves], every)
                facts = known.is_whole, known.is_tree, known.is_jacobian, known.copy
                rule = self._rule_functions.get(ending.cause)
                self.report(LostGradient(known.function, known.asked, names, ending, *facts, rule))


def _users_function(function: object) -> object | None:
    """Equinox hands JAX a function of its own, which closes over its wrapper of the user's."""
    inner = innermost_function(function)[0]
    if isinstance(inner, types.FunctionType) and defined_as(inner)[0] == "equinox":
        cells = dict(zip(inner.__code__.co_freevars, inner.__closure__ or (), strict=True))
        wrapper = cells["self"].cell_contents if "self" in cells else None
        function = getattr(wrapper, "_fun", None) or getattr(wrapper, "fun", None)
        inner = innermost_function(function)[0]
    return function if isinstance(inner, types.FunctionType) and is_users(inner) else None


def _describe(function: object, request: Request) -> _Derivative:
    callee = Callee.of_function(function)
    leaves = [
        _Leaf((callee.parameter_at(at) or f"argument {at}", *keys), jax.typeof(value).shape)
        for at in request.positions
        for keys, value in named_leaves(request.args[at])
    ]
    return _Derivative(callee, live_stack(), leaves, request.is_jacobian)


def _copy_read(function: object, request: Request, known: _Derivative) -> Copy | None:
    """Where the function reads the argument's own arrays from outside, or else a tree like it."""
    own = [request.args[at] for at in request.positions]
    others = {
        known.function.parameter_at(at): value
        for at, value in enumerate(request.args)
        if at not in request.positions and function is request.function
    }
    wanted = {(leaf.keys[1:], leaf.shape) for leaf in known.leaves}

    def is_like(outer: OuterValue) -> bool:
        arrays = named_leaves(outer.value) if outer.leaves() else ()
        return wanted <= {(keys, getattr(value, "shape", None)) for keys, value in arrays}

    read = list(
        outer_values(known.function, Scope({}), bound_arguments(function, known.function) | others)
    )
    if holder := holder_of(jax.tree.leaves(own), own, read):
        return Copy(holder.span, holder.text, is_same=True)
    # Any lone number is like any other.
    alike = (outer for outer in read if wanted != {((), ())} and is_like(outer))
    return next((Copy(each.span, each.text, is_same=False) for each in alike), None)


def _is_due(count: int) -> bool:
    """Whether to look at a gradient that is taken for the `count`th time: 64, then ever fewer."""
    return count <= 64 or count % (1 << (count.bit_length() - 5)) == 0
