"""Shape errors that Python raises itself, and what to say of one that no rule knows."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from jaxcrimes.shape_tracker._clash import Clash, Suspect, count_axes, shapes_in, shapes_of
from jaxcrimes.shape_tracker._site import Argument, Site
from jaxcrimes.shape_tracker._steps import Shape, is_key
from jaxcrimes.source import text_of

_LONGEST_QUOTE = 400


def _one_array(site: Site, node: ast.expr) -> Argument | None:
    found = site.read(node)
    return found[0] if [argument.name for argument in found] == [text_of(node)] else None


def unpacking(site: Site, text: str) -> Clash | None:
    """`rows, cols = image.shape`, or `a, b = array`, with the wrong number of names."""
    statement = site.statement
    if "values to unpack" not in text or not isinstance(statement, ast.Assign | ast.For):
        return None
    is_loop = isinstance(statement, ast.For)
    if isinstance(statement, ast.For):
        target, source = statement.target, statement.iter
    else:
        target, source = statement.targets[0], statement.value
    if not isinstance(target, ast.Tuple | ast.List) or site.node not in (target, statement, None):
        return None
    count = len(target.elts)
    wanted = f"but the line unpacks {count} values"
    if isinstance(source, ast.Attribute) and source.attr == "shape":
        if array := _one_array(site, source.value):
            message = f"{shapes_of([array])}, so {count_axes(len(array.shape))}, {wanted}"
            return Clash(
                message, [(array, None)], lambda shape: len(shape) == count, primitive="unpack"
            )
    elif array := _one_array(site, source):
        axis = int(is_loop)
        if array.shape[axis] != count:
            message = f"axis {axis} of {array} has {array.shape[axis]}, {wanted} along it"
            return Clash(
                message,
                [(array, axis)],
                lambda shape: shape[axis:][:1] == (count,),
                primitive="unpack",
            )
    return None


def shape_lookup(site: Site, text: str) -> Clash | None:
    """`x.shape[2]` of an array with fewer axes."""
    match site.node:
        case ast.Subscript(value=ast.Attribute(value=owner, attr="shape"), slice=axis):
            if "tuple index out of range" in text and (array := _one_array(site, owner)):
                message = f"{shapes_of([array])}, so it has no axis {ast.unparse(axis)}"
                return Clash(message, [(array, None)])
    return None


def quoted(site: Site, text: str, in_library: bool) -> Clash:
    """The library's own words, followed by the shapes under the user's names."""
    words = " ".join(text.split("\n\n")[0].split())
    words = re.sub(r" \(https?://\S+\)| For more details.*", "", words).rstrip(".")
    if len(words) > _LONGEST_QUOTE:
        words = words[:_LONGEST_QUOTE] + "..."
    shapes = shapes_in(text)
    given = [a for a in site.arguments if "key" in text or not is_key(a.shape, a.dtype)]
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
    return Clash(": ".join(filter(None, parts)), suspects, fits)


def _library_check(text: str, given: list[Shape]) -> Callable[..., bool] | None:
    """The check that a library made, if its message says that it wants one rank or one shape."""
    if len(given) == 1 and (rank := re.search(r"needs to have rank (\d+)", text)):
        return lambda shape: len(shape) == int(rank[1])
    shapes = set(shapes_in(text))
    if len(shapes) != 2 or not re.search("mismatch|same shape|different shapes|==", text):
        return None
    if len(given) == 2 and set(given) == shapes:
        return lambda first, second: first == second
    if len(given) == 1 and given[0] in shapes:
        return lambda shape: shape in shapes - set(given)
    return None


RULES = (unpacking, shape_lookup)
