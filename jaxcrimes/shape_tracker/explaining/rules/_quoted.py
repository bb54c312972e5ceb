"""What to say of a shape error that no rule knows."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from typing import Any

from jaxcrimes._jax_compat.messages import shape_words, text_of_error
from jaxcrimes._jax_compat.messages import shapes as said
from jaxcrimes.evidence.code.functions import innermost_function
from jaxcrimes.evidence.errors.failed_frame import Conditional
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    listed,
    shapes_of,
)
from jaxcrimes.shape_tracker.recording import Shape, arrays_in, is_array, is_key, written_name
from jaxcrimes.shape_tracker.report import Change
from jaxcrimes.source import UNKNOWN, arguments_of, package_of, peek_locals

_LONGEST_QUOTE, _MOST_ARRAYS = 400, 1000


def quoted(call: FailedCall, raiser: FailedCall) -> Mismatch:
    """The library's own words, after the shapes of those operands that had a part in the error."""
    words = shape_words.complaint(text_of_error(call.error)) or "a check of the shapes failed"
    if len(words) > _LONGEST_QUOTE:
        words = words[:_LONGEST_QUOTE] + "..."
    shapes = said.shapes_in(call.text)
    given = [a for a in call.arguments if not is_key(a.shape, a.dtype)]
    if raiser is not call:
        # A library may have reshaped or transposed an array, which keeps its size.
        sizes = {math.prod(shape) for shape in _shapes_reached(raiser) if shape}
        given = [a for a in given if a.shape in shapes or (a.shape and math.prod(a.shape) in sizes)]
    given = given or [a for a in call.arguments if a.shape in shapes]
    if not given and call.inner_frames:
        return _inside_library(call, words)
    named = [argument for argument in given if argument.shape in shapes]
    arguments = (given if len(given) <= 4 else named or given)[:4]
    suspects: list[Suspect] = []
    for argument in named or arguments:
        rivals = [s for s in shapes if len(s) == len(argument.shape) and s != argument.shape]
        pairs = zip(argument.shape, rivals[0], strict=True) if rivals else ()
        axes = [axis for axis, (size, rival) in enumerate(pairs) if size != rival]
        suspects.append((argument, axes[0] if len(axes) == 1 else None))
    checked = [argument.shape for argument, _ in suspects]
    fits = None if raiser is call else _library_check(call, checked)
    message = f"{shapes_of(arguments)}: {words}" if arguments else words
    return Mismatch("other-shapes", message, suspects, fits)


def _shapes_reached(raiser: FailedCall) -> list[Shape]:
    """Of the arrays that a library gave to JAX, or that it tested before it raised the error."""
    tests = [node.test for node in raiser.nodes if isinstance(node, Conditional)]
    values = [raiser.scope.value_of(node) for test in tests for node in ast.walk(test)]
    if raiser.inner_frames:
        values = [value for frame in raiser.inner_frames for value in peek_locals(frame).values()]
    return [tuple(each.shape) for each in (*raiser.leaves, *arrays_in(values, _MOST_ARRAYS))]


def _inside_library(call: FailedCall, words: str) -> Mismatch:
    """No array on the user's line is known to have reached the code that refused: blame none."""
    frame, name = call.inner_frames[-1], ""
    for node in ast.walk(call.node or ast.Pass()):  # A function that the line hands to the library.
        code = getattr(innermost_function(call.scope.value_of(node))[0], "__code__", None)
        found = [each for each in call.inner_frames[1:] if each.f_code is code]
        if found and isinstance(node, ast.Name | ast.Attribute) and not _is_called(node, call):
            frame, name = found[0], f"`{ast.unparse(node)}`"
    function = frame.f_code.co_qualname.replace("<locals>.", "")
    name = name or f"{package_of(frame)}'s `{function}`"
    received = arguments_of(frame, UNKNOWN, even_if_rebound=True)[1]
    values = list(filter(None, map(_described, received, received.values())))
    called = f"`{written_name(call.node) or 'the library'}`"
    given = f" is given {listed(values[:4])}, and" if values else ""
    advice = f"Check what {called} was given, its settings too, against that complaint."
    message = f"inside {called}, {name}{given} says: {words}"
    return Mismatch("other-shapes", message, [], changes=[Change(advice)], about_operands=False)


def _is_called(node: ast.expr, call: FailedCall) -> bool:
    return any(getattr(each, "func", None) is node for each in ast.walk(call.node or node))


def _described(name: str, value: Any) -> str:
    """Words for a shape, or for an array other than a key. Otherwise ""."""
    if is_array(value):
        return "" if is_key(value.shape, value.dtype) else f"`{name}` of shape {value.shape}"
    is_shape = type(value) in (tuple, list) and value and all(type(size) is int for size in value)
    return f"`{name}` = {tuple(value)}" if is_shape else ""


def _library_check(call: FailedCall, given: list[Shape]) -> Callable[..., bool] | None:
    """The check that a library made, if its message says that it wants one rank or one shape."""
    if len(given) == 1 and (rank := call.read(said.WANTS_RANK)):
        return lambda shape: len(shape) == rank.number
    shapes = set(said.shapes_in(call.text))
    if len(shapes) != 2 or not call.says(said.WANTS_EQUAL_SHAPES):
        return None
    if len(given) == 2 and set(given) == shapes:
        return lambda first, second: first == second
    if len(given) == 1 and given[0] in shapes:
        return lambda shape: shape in shapes - set(given)
    return None
