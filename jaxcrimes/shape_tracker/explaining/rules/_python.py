"""Shape errors that Python raises itself, and what to say of one that no rule knows."""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxcrimes._jax_compat.messages import shape_details
from jaxcrimes.shape_tracker.explaining._failed_call import Argument, FailedCall
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    count_axes,
    shapes_in,
    shapes_of,
)
from jaxcrimes.shape_tracker.recording import Shape, is_key
from jaxcrimes.source import is_user_file

_LONGEST_QUOTE = 400


def _one_array(call: FailedCall, node: ast.expr) -> Argument | None:
    found = call.read(node)
    is_one = len(found) == 1 and found[0].node is node and not found[0].keys
    return call.for_user(found[0]) if is_one else None


def unpacking(call: FailedCall) -> Mismatch | None:
    """`rows, cols = image.shape`, or `a, b = array`, with the wrong number of names."""
    statement = call.statement
    if not isinstance(statement, ast.Assign | ast.For) or not shape_details.UNPACKING.search(
        call.text
    ):
        return None
    is_loop = isinstance(statement, ast.For)
    if isinstance(statement, ast.For):
        target, source = statement.target, statement.iter
    else:
        target, source = statement.targets[0], statement.value
    if not isinstance(target, ast.Tuple | ast.List) or call.node not in (target, statement, None):
        return None
    count = len(target.elts)
    wanted = (
        f"but the {'line' if is_user_file(call.span.file) else 'library'} unpacks {count} values"
    )
    if isinstance(source, ast.Attribute) and source.attr == "shape":
        if array := _one_array(call, source.value):
            message = f"{shapes_of([array])}, so {count_axes(len(array.shape))}, {wanted}"
            return Mismatch(
                "unpack-shape",
                message,
                [(array, None)],
                lambda shape: len(shape) == count,
                primitive="unpack",
            )
    elif array := _one_array(call, source):
        axis = int(is_loop)
        if array.shape[axis:][:1] not in ((), (count,)):
            message = f"axis {axis} of {array} has {array.shape[axis]}, {wanted} along it"
            return Mismatch(
                "unpack-array",
                message,
                [(array, axis)],
                lambda shape: shape[axis:][:1] == (count,),
                primitive="unpack",
            )
    return None


def shape_lookup(call: FailedCall) -> Mismatch | None:
    """`x.shape[2]` of an array with fewer axes."""
    match call.node:
        case ast.Subscript(value=ast.Attribute(value=owner, attr="shape"), slice=axis):
            if shape_details.INDEX_OUT_OF_RANGE.search(call.text) and (
                array := _one_array(call, owner)
            ):
                message = f"{shapes_of([array])}, so it has no axis {ast.unparse(axis)}"
                return Mismatch("shape-lookup", message, [(array, None)])
    return None


def quoted(call: FailedCall, in_library: bool) -> Mismatch:
    """The library's own words, followed by the shapes under the user's names."""
    text = call.text
    words = " ".join(text.split("\n\n")[0].split())
    words = shape_details.FURTHER_READING.sub("", words).rstrip(".")
    if len(words) > _LONGEST_QUOTE:
        words = words[:_LONGEST_QUOTE] + "..."
    shapes = shapes_in(text)
    given = [a for a in call.arguments if not is_key(a.shape, a.dtype)] or call.arguments
    named = [argument for argument in given if argument.shape in shapes]
    arguments = (given if len(given) <= 4 else named or given)[:4]
    suspects: list[Suspect] = []
    for argument in named or arguments:
        rivals = [s for s in shapes if len(s) == len(argument.shape) and s != argument.shape]
        pairs = zip(argument.shape, rivals[0], strict=True) if rivals else ()
        axes = [axis for axis, (size, rival) in enumerate(pairs) if size != rival]
        suspects.append((argument, axes[0] if len(axes) == 1 else None))
    parts = [shapes_of(arguments) if arguments else "", words or "a check of the shapes failed"]
    fits = (
        _library_check(text, [argument.shape for argument, _ in suspects]) if in_library else None
    )
    return Mismatch("other-shapes", ": ".join(filter(None, parts)), suspects, fits)


def _library_check(text: str, given: list[Shape]) -> Callable[..., bool] | None:
    """The check that a library made, if its message says that it wants one rank or one shape."""
    if len(given) == 1 and (rank := shape_details.WANTS_RANK.search(text)):
        return lambda shape: len(shape) == int(rank[1])
    shapes = set(shapes_in(text))
    if len(shapes) != 2 or not shape_details.WANTS_EQUAL_SHAPES.search(text):
        return None
    if len(given) == 2 and set(given) == shapes:
        return lambda first, second: first == second
    if len(given) == 1 and given[0] in shapes:
        return lambda shape: shape in shapes - set(given)
    return None


RULES = (unpacking, shape_lookup)
