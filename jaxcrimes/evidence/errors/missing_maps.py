"""Finds a batch that was given to code for one example, by tracing the call again under `vmap`.

A trial computes nothing, and is abandoned before it enters a function of the user's that has an
effect.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, MethodType
from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial

from jaxcrimes._jax_compat.observing import unobserved
from jaxcrimes.evidence.code.arguments import Argument, UserCall, is_known, loop_of
from jaxcrimes.evidence.code.effects import has_effect
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.functions import GRADIENTS, JACOBIANS, is_method
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Function, defined_as, is_user_file, syntax_tree

Shape = tuple[int, ...]
# New shapes for the arrays of some arguments, by the `id` of the argument.
Reshaping = dict[int, Callable[[Shape], Shape]]
_ARRAYS = (jax.Array, np.ndarray)
_MOST_SECONDS, _MOST_MAPPED, _MOST_SIZES = 10.0, 4, 4


@dataclass(frozen=True)
class MissingMap:
    """`call` traces with its `mapped` arguments mapped over. `results` are of one example."""

    call: UserCall
    mapped: tuple[Argument, ...]
    results: list[Shape]


class _Abandoned(BaseException):
    """No `except Exception` of the user's may catch it."""


def missing_map(failure: Failure) -> MissingMap | None:
    """The call that needs a `vmap`, unless a smaller change to its arguments would do as well."""
    deadline, found = time.monotonic() + _MOST_SECONDS, None
    calls = _calls_with_values(failure)
    with contextlib.suppress(_Abandoned):
        for at, call in enumerate(calls):
            if call.wrapper(*GRADIENTS, *JACOBIANS):
                break
            if (trials := _Trials.of(call, deadline)) is None:
                if found:
                    break
                continue
            wider = trials.first_map()
            if found and not (wider and _takes_the_same_batch(wider, found)):
                break
            if wider and not found and trials.has_smaller_cure(wider, failure.text):
                break
            if wider and not (any(map(loop_of, calls[at:])) and _updates_a_state(wider)):
                found = wider
    return found


def _calls_with_values(failure: Failure) -> list[UserCall]:
    """As `user_calls`, with the arguments that the code computes read from the frames below."""
    frames = [*failure.outer_frames, failure.frame]
    outer = (
        UserCall.in_frames(failure.frames[: at + 1], frames[frames.index(frame) + 1])
        for at, (frame, _) in enumerate(failure.frames[:-1])
    )
    return list(filter(None, (failure.user_call, *reversed(list(outer)))))


def _function_of(called: Expression) -> Any:
    """What the code calls, as a pytree of any weights that it holds; or UNKNOWN."""
    value, node = called.value, called.node
    if isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords:
        inner = _function_of(called.beside(node.args[0]))
        if called.wrapping not in ("jit", "vmap") or inner is UNKNOWN:
            return UNKNOWN
        return inner if called.wrapping == "jit" else Partial(_call_mapped, inner)
    if isinstance(value, MethodType):
        return Partial(value.__func__, value.__self__)
    if isinstance(node, ast.Attribute) and is_method(node, called.scope):
        return Partial(value, called.beside(node.value).value)
    return value


def _call_mapped(function: Callable[..., Any], *args: Any) -> Any:
    return jax.vmap(function)(*args)


def _takes_the_same_batch(outer: MissingMap, inner: MissingMap) -> bool:
    """Whether the caller is for one example too. One that gives a single number may be a loss."""
    size = _leading_size(inner.mapped[0])
    batches = [each for each in outer.call.arguments if _leading_size(each) == size]
    return any(outer.results) and len(batches) == len(outer.mapped) == len(inner.mapped)


def _updates_a_state(found: MissingMap) -> bool:
    """If so, the batch would end up in the carry of the loop around it, which has no such axis."""
    mapped = {each.position for each in found.mapped}
    shared = (each for each in found.call.arguments if each.position not in mapped)
    leaves = (leaf for each in shared if not each.is_receiver for leaf in _arrays_in(each))
    return any(isinstance(leaf, jax.core.Tracer) and leaf.shape in found.results for leaf in leaves)


class _Trials:
    def __init__(self, call: UserCall, function: Any, deadline: float) -> None:
        self._call, self._function, self._deadline = call, function, deadline
        given = [each for each in call.arguments if not each.is_receiver]
        self._positional = [each for each in given if each.position is not None]
        self._named = {each.parameter: each.value for each in given if each.position is None}

    @classmethod
    def of(cls, call: UserCall, deadline: float) -> _Trials | None:
        """For a call of the user's function or of a library's layer, whose arguments are known."""
        function = _function_of(call.called)
        is_layer = defined_as(type(call.function))[0] in ("equinox", "flax")
        if function is UNKNOWN or not (call.is_users or is_layer):
            return None
        are_known = all(is_known(each.value) for each in call.arguments)
        return cls(call, function, deadline) if are_known else None

    def first_map(self) -> MissingMap | None:
        """The most arguments that can be mapped. None if batches of two sizes would each do."""
        found = []
        for size in set(map(_leading_size, self._positional)) - {None}:
            alike = [each for each in self._positional if _leading_size(each) == size]
            counts = range(min(len(alike), _MOST_MAPPED), 0, -1)
            choices = (each for count in counts for each in itertools.combinations(alike, count))
            for mapped in choices:
                has_rows = any(leaf.ndim > 1 for each in mapped for leaf in _arrays_in(each))
                if has_rows and (results := self._trace({}, mapped)) is not None:
                    found.append(MissingMap(self._call, mapped, [each[1:] for each in results]))
                    break
        return found[0] if len(found) == 1 else None

    def has_smaller_cure(self, found: MissingMap, error: str) -> bool:
        """A transpose, one more axis or another length, with which the call traces as it is."""
        mapped = [id(each) for each in found.mapped]
        sizes = dict.fromkeys(int(each) for each in re.findall(r"\d+", error))
        others = [size for size in sizes if size not in (0, 1, _leading_size(found.mapped[0]))]
        changes: list[Reshaping] = [
            *({at: lambda shape: (*shape[:-2], *shape[:-3:-1])} for at in mapped),
            *({id(each): lambda shape: (1, *shape)} for each in self._positional),
            *(dict.fromkeys(mapped, _resizing(size)) for size in others[:_MOST_SIZES]),
        ]
        return any(self._trace(change, ()) is not None for change in changes)

    def _trace(self, reshaping: Reshaping, mapped: tuple[Argument, ...]) -> list[Shape] | None:
        """The shapes of the results, or None if the call fails."""
        values = [
            _abstract(each.value, reshaping.get(id(each), lambda shape: shape))
            for each in self._positional
        ]
        axes = [0 if any(each is m for m in mapped) else None for each in self._positional]
        # A layer's weights may be tracers of the trace that failed, so they are replaced too.
        leaves, tree = jax.tree.flatten((_abstract((self._function, self._named), tuple), values))
        places = [at for at, leaf in enumerate(leaves) if isinstance(leaf, jax.ShapeDtypeStruct)]

        def call(arrays: dict[int, jax.Array]) -> list[Any]:
            filled = [arrays.get(at, leaf) for at, leaf in enumerate(leaves)]
            (function, named), args = jax.tree.unflatten(tree, filled)
            bound = functools.partial(function, **named)
            return jax.tree.leaves((jax.vmap(bound, axes) if mapped else bound)(*args))

        try:
            with unobserved(), warnings.catch_warnings(action="ignore"), self._guarded():
                results = jax.eval_shape(call, {at: leaves[at] for at in places})
        except Exception:
            return None
        return [each.shape for each in results]

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        def follow(frame: FrameType, event: str, argument: object) -> Any:
            if not is_user_file(frame.f_code.co_filename):
                return None
            if time.monotonic() > self._deadline or (event == "call" and _may_act(frame.f_code)):
                raise _Abandoned
            return follow

        sys.settrace(follow)
        try:
            yield
        finally:
            sys.settrace(None)


def _may_act(code: CodeType) -> bool:
    if (tree := syntax_tree(code.co_filename)) is None:
        return True
    starting_here = (
        node
        for node in ast.walk(tree)
        if isinstance(node, Function)
        if code.co_firstlineno in (n.lineno for n in (node, *getattr(node, "decorator_list", ())))
    )
    return any(has_effect(code.co_filename, function) for function in starting_here)


def _resizing(size: int) -> Callable[[Shape], Shape]:
    return lambda shape: (size, *shape[1:])


def _abstract(value: Any, reshape: Callable[[Shape], Shape]) -> Any:
    def describe(leaf: Any) -> Any:
        is_array = isinstance(leaf, _ARRAYS)
        return jax.ShapeDtypeStruct(reshape(leaf.shape), leaf.dtype) if is_array else leaf

    return jax.tree.map(describe, value)


def _arrays_in(argument: Argument) -> list[Any]:
    return [leaf.value for leaf in argument.leaves if isinstance(leaf.value, _ARRAYS)]


def _leading_size(argument: Argument) -> int | None:
    """If all its leaves are arrays that begin with an axis of one size."""
    sizes = {leaf.shape[0] if leaf.shape else None for leaf in _arrays_in(argument)}
    is_all = len(_arrays_in(argument)) == len(argument.leaves)
    return sizes.pop() if len(sizes) == 1 and is_all else None
