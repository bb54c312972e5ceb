"""One rule for each way in which an operation on arrays refuses their shapes.

A rule gets the failed site and the error's text, and returns None if the error is not its kind.
"""

from __future__ import annotations

import itertools
import math
import re
from typing import Any

from jaxcrimes.shape_tracker._clash import (
    Clash,
    Suspect,
    axes_differ,
    broadcast_conflict,
    broadcasts,
    count_axes,
    shapes_in,
    shapes_of,
)
from jaxcrimes.shape_tracker._site import Argument, Site
from jaxcrimes.shape_tracker._steps import Shape

_JOINS = {"concatenate": 0, "concat": 0, "append": 0, "vstack": 0, "hstack": 1, "column_stack": 1}


def _contracted(site: Site, left: Shape, right: Shape) -> list[tuple[int, int]]:
    """The pairs of axes that a product sums over."""
    if not (left and right):
        return []
    if site.function in ("matmul", "dot", "batch_matmul"):
        return [(len(left) - 1, max(len(right) - 2, 0))]
    if site.function in ("inner", "vecdot"):
        return [(len(left) - 1, len(right) - 1)]
    axes: Any = None
    if site.function == "tensordot":
        axes = site.option("axes", 2, 2)
        if type(axes) is int:
            axes = (range(-axes, 0), range(axes))
    elif site.function == "dot_general":
        numbers = site.option("dimension_numbers", 2)
        axes = numbers[0] if isinstance(numbers, tuple) else None
    if not isinstance(axes, tuple):
        return []
    sides = [[side] if type(side) is int else side for side in axes]
    pairs = list(zip(*sides, strict=False))
    if not all(type(axis) is int for pair in pairs for axis in pair):
        return []
    return [(a % len(left), b % len(right)) for a, b in pairs]


def product(site: Site, text: str) -> Clash | None:
    if len(site.arguments) < 2:
        return None
    left, right = site.arguments[:2]

    def fits(a: Shape, b: Shape) -> bool:
        pairs = _contracted(site, a, b)
        batches_fit = site.function != "matmul" or broadcasts(a[:-2], b[:-2])
        return bool(pairs) and batches_fit and all(a[i] == b[j] for i, j in pairs)

    for i, j in _contracted(site, left.shape, right.shape):
        if left.shape[i] != right.shape[j]:
            why = "but a matrix product sums over those two, so they must be equal"
            suspects: list[Suspect] = [(left, i), (right, j)]
            return Clash(f"{axes_differ(*suspects)}, {why}", suspects, fits)
    if site.function == "matmul" and (
        axis := broadcast_conflict(left.shape[:-2], right.shape[:-2])
    ):
        suspects = [(a, len(a.shape) - 2 + axis) for a in (left, right)]
        why = "but the batch axes of a matrix product must be equal or 1"
        return Clash(f"{axes_differ(*suspects)}, {why}", suspects, fits)
    return None


def _labels(term: str, rank: int) -> list[str] | None:
    """One label for each axis, or None if the term does not suit that many."""
    before, dots, after = term.partition("...")
    spare = rank - len(before) - len(after)
    if spare < 0 or (spare and not dots):
        return None
    return [*before, *(f"...{n}" for n in range(spare, 0, -1)), *after]


def _einsum_conflict(terms: list[str], shapes: list[Shape]) -> list[tuple[int, int | None]]:
    """The operands, by position, and the axes that contradict the subscripts."""
    seen: dict[str, tuple[int, int]] = {}
    for position, (term, shape) in enumerate(zip(terms, shapes, strict=True)):
        if (labels := _labels(term, len(shape))) is None:
            return [(position, None)]
        for axis, label in enumerate(labels):
            if shape[axis] != 1:
                other, other_axis = seen.setdefault(label, (position, axis))
                if shapes[other][other_axis] != shape[axis]:
                    return [(other, other_axis), (position, axis)]
    return []


def einsum(site: Site, text: str) -> Clash | None:
    subscripts = site.option("subscripts", 0)
    if site.function != "einsum" or not isinstance(subscripts, str):
        return None
    terms = subscripts.replace(" ", "").partition("->")[0].split(",")
    shapes = [argument.shape for argument in site.arguments]
    if len(terms) != len(shapes) or not (conflict := _einsum_conflict(terms, shapes)):
        return None
    suspects = [(site.arguments[position], axis) for position, axis in conflict]

    def fits(*changed: Shape) -> bool:
        replaced = {position: shape for (position, _), shape in zip(conflict, changed, strict=True)}
        return not _einsum_conflict(terms, [replaced.get(*item) for item in enumerate(shapes)])

    position, axis = conflict[0]
    if axis is None:
        named = count_axes(len(terms[position].replace("...", "")))
        problem = f"{shapes_of([suspects[0][0]])}, but its subscripts `{terms[position]}` name"
        return Clash(f"{problem} {named}", suspects, fits)
    label = (_labels(terms[position], len(shapes[position])) or [])[axis].rstrip("0123456789")
    return Clash(
        f"{axes_differ(*suspects)}, but `{subscripts}` calls both `{label}`", suspects, fits
    )


def convolution(site: Site, text: str) -> Clash | None:
    sizes = re.search(r"lhs feature dimension size .* but (\d+) // (\d+) != (\d+)", text)
    if not sizes or len(site.arguments) < 2:
        return None
    image, kernel = site.arguments[:2]
    layout = site.option("dimension_numbers")
    if layout is None:
        axes = [1, 1]
    elif hasattr(layout, "lhs_spec"):
        axes = [layout.lhs_spec[1], layout.rhs_spec[1]]
    elif isinstance(layout, tuple) and all(isinstance(part, str) for part in layout):
        axes = [layout[0].index("C"), layout[1].index("I")]
    else:
        return None
    if (image.shape[axes[0]], kernel.shape[axes[1]]) != (int(sizes[1]), int(sizes[3])):
        return None
    groups = int(sizes[2])
    suspects: list[Suspect] = [(image, axes[0]), (kernel, axes[1])]
    message = f"{axes_differ(*suspects)}, but the convolution reads both as the input channels"
    clash = Clash(message + (f", in {groups} groups" if groups > 1 else ""), suspects)
    wanted = kernel.shape[axes[1]] * groups
    other_end = len(image.shape) - 1 if axes[0] == 1 else 1
    is_default = site.function == "conv_general_dilated" and layout is None
    if is_default and len(image.shape) == 4 and image.shape[3] == kernel.shape[2] * groups:
        clash.suggestion = (
            "The default layout has channels first. With "
            '`dimension_numbers=("NHWC", "HWIO", "NHWC")` the channels match.'
        )
    if clash.suggestion is None and image.shape[other_end] == wanted:
        moved = f"jnp.moveaxis({image.name}, {other_end}, {axes[0]})"
        clash.suggestion = f"Move the channels to axis {axes[0]}: `{moved}` has {wanted} there."
    return clash


def _join_conflict(a: Shape, b: Shape, joined: int | None) -> int | None:
    differing = (i for i in range(len(a)) if a[i] != b[i])
    return next((i for i in differing if joined is None or i != joined % len(a)), None)


def join(site: Site, text: str) -> Clash | None:
    if site.function != "stack" and site.function not in _JOINS:
        return None
    joined = _JOINS.get(site.function or "")
    takes_axis = site.function in ("concatenate", "concat", "append")
    if takes_axis:
        joined = site.option("axis", 2 if site.function == "append" else 1, 0)
        joined = site.option("dimension", default=joined)
        if type(joined) is not int:
            return None

    def fits(a: Shape, b: Shape) -> bool:
        return len(a) == len(b) and _join_conflict(a, b, joined) is None

    for first, other in itertools.product(site.arguments[:1], site.arguments[1:]):
        if len(first.shape) != len(other.shape):
            if not takes_axis and site.function != "stack":
                return None  # these add axes by rules of their own
            why = f"but `{site.function}` needs the same number of axes in each"
            fewer = sorted((first, other), key=lambda argument: len(argument.shape))
            return Clash(f"{shapes_of([first, other])}, {why}", [(a, None) for a in fewer], fits)
        if len(first.shape) == 1 and not takes_axis:
            joined = None
        if (axis := _join_conflict(first.shape, other.shape, joined)) is not None:
            why = "needs equal shapes" if joined is None else f"lets only axis {joined} differ"
            suspects: list[Suspect] = [(first, axis), (other, axis)]
            clash = Clash(f"{axes_differ(*suspects)}, but `{site.function}` {why}", suspects, fits)
            shapes = [argument.shape for argument in site.arguments]
            if takes_axis and len({(len(s), s[:axis], s[axis + 1 :]) for s in shapes}) == 1:
                clash.suggestion = f"Join along `axis={axis}`: the shapes differ only there."
            return clash
    return None


def reshape(site: Site, text: str) -> Clash | None:
    shapes = shapes_in(text)
    single = re.search(r"into shape \(?(\d+)\)? ", text)
    if "reshape" not in text or len(shapes) < (1 if single else 2):
        return None
    old, new = shapes[0], (int(single[1]),) if single else shapes[1]
    if "total size must be unchanged" in text:
        old, new = new, old
    array = next((argument for argument in site.arguments if argument.shape == old), None)
    if array is None:
        return None
    size = math.prod(dimension for dimension in new if dimension != -1)
    needs = f"a multiple of {size}" if -1 in new else size
    # An axis that the new shape keeps, or splits exactly, is not the one that went wrong.
    runs = {math.prod(new[i:j]) for i, j in itertools.combinations(range(len(new) + 1), 2)}
    odd_axes = [axis for axis, dimension in enumerate(old) if dimension not in runs]
    return Clash(
        f"{shapes_of([array])}, which is {math.prod(old)} elements, but shape {new} needs {needs}",
        [(array, odd_axes[0] if len(odd_axes) == 1 else None)],
    )


def requested_shape(site: Site, text: str) -> Clash | None:
    """`x.at[...].set(v)` and `broadcast_to`: one array has to fill a given shape."""
    shapes = shapes_in(text)
    if not re.search("requested (shape|type)|with fewer dimensions", text) or len(shapes) != 2:
        return None
    given, wanted = shapes
    array = next((a for a in reversed(site.arguments) if a.shape == given), None)
    if array is None or (len(site.arguments) > 1 and array is site.arguments[0]):
        return None
    is_update = len(site.arguments) > 1
    target = f"the selected part of {site.arguments[0]} has" if is_update else "it has to fill"
    conflict = broadcast_conflict(given, wanted) if len(given) <= len(wanted) else None
    suspects: list[Suspect] = [(array, None if conflict is None else len(given) + conflict)]
    suspects += [(site.arguments[0], None)] if is_update else []

    def fits(shape: Shape, *others: Shape) -> bool:
        unchanged = others == tuple(argument.shape for argument, _ in suspects[1:])
        pairs = zip(shape[::-1], wanted[::-1], strict=False)
        return unchanged and len(shape) <= len(wanted) and all(a in (1, b) for a, b in pairs)

    return Clash(f"{shapes_of([array])}, but {target} shape {wanted}", suspects, fits)


def _without_leading_ones(shape: Shape) -> Shape:
    return tuple(itertools.dropwhile(lambda size: size == 1, shape))


def broadcast(site: Site, text: str) -> Clash | None:
    if "broadcast" not in text.lower():
        return None
    quoted = [_without_leading_ones(shape) for shape in shapes_in(text)]
    involved = [a for a in site.arguments if _without_leading_ones(a.shape) in quoted]
    for pair in itertools.combinations(involved, 2):
        if (axis := broadcast_conflict(*(argument.shape for argument in pair))) is not None:
            suspects: list[Suspect] = [(a, len(a.shape) + axis) for a in pair]
            why = "but broadcasting lines axes up from the last and needs them equal or 1"
            others = [argument.shape for argument in involved if argument not in pair]
            return Clash(
                f"{axes_differ(*suspects)}, {why}",
                suspects,
                lambda *shapes, others=others: broadcasts(*shapes, *others),
            )
    return None


def _of_rank(site: Site, rank: int) -> Argument | None:
    return next((argument for argument in site.arguments if len(argument.shape) == rank), None)


def missing_axis(site: Site, text: str) -> Clash | None:
    if found := re.search(r"axis (-?\d+) is out of bounds for array of dimension (\d+)", text):
        axis, array = int(found[1]), _of_rank(site, int(found[2]))
    else:
        axis, array = site.option("axis"), next(iter(site.arguments), None)
        if "index out of range" not in text or type(axis) is not int:
            return None
    if array is None or -len(array.shape) <= axis < len(array.shape):
        return None
    return Clash(
        f"{shapes_of([array])}, so it has no axis {axis}",
        [(array, None)],
        lambda shape: -len(shape) <= axis < len(shape),
    )


def indexing(site: Site, text: str) -> Clash | None:
    if not site.arguments:
        return None
    array = site.arguments[0]
    if found := re.search(r"Too many indices.*?(\d+) (?:regular|non-None|were)", text):
        count = int(found[1])
        return Clash(
            f"{shapes_of([array])}, so {count_axes(len(array.shape))}, but is indexed on {count}",
            [(array, None)],
            lambda shape: len(shape) >= count,
        )
    if "boolean index did not match" in text and len(shapes := shapes_in(text)) == 2:
        for mask in site.arguments[1:]:
            if mask.shape == shapes[0]:
                problem = f"the mask {shapes_of([mask])}, but the axes of {array} that it selects"
                return Clash(f"{problem} from have {shapes[1]}", [(mask, None), (array, None)])
    return None


def stored_parameter(site: Site, text: str) -> Clash | None:
    """Flax's linen works a parameter's shape out from the input, and holds another."""
    found = re.search(r'parameter "(\w+)" in "(.*?)"', text)
    if not found or len(shapes := shapes_in(text)) != 2 or len(shapes[0]) != len(shapes[1]):
        return None
    differing = [(a, b) for a, b in zip(*shapes, strict=True) if a != b]
    layer = f" of `{found[2].strip('/')}`" if found[2].strip("/") else ""
    inputs = [a for a in site.arguments if a.shape and "['params']" not in a.name]
    for array, (sizes, stored) in itertools.product(
        inputs if len(differing) == 1 else (),
        [(differing[0], shapes[1]), (differing[0][::-1], shapes[0])],
    ):
        if array.shape[-1] == sizes[0]:
            axis = len(array.shape) - 1
            return Clash(
                f"axis {axis} of {array} has {sizes[0]}, but the `{found[1]}`{layer} has shape "
                f"{stored}: it was made for {sizes[1]}",
                [(array, axis)],
                lambda shape, made_for=sizes[1]: shape[-1:] == (made_for,),
            )
    return None


RULES = (
    *(product, einsum, convolution, join, reshape),
    *(requested_shape, broadcast, missing_axis, indexing, stored_parameter),
)
