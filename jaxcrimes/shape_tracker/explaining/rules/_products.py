"""Shape errors of operations that sum over pairs of axes: products, `einsum`, convolutions."""

from __future__ import annotations

from typing import Any

from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    axes_differ,
    broadcast_conflict,
    broadcasts,
    count_axes,
    shapes_of,
)
from jaxcrimes.shape_tracker.explaining._suggestions import set_argument
from jaxcrimes.shape_tracker.recording import Shape
from jaxcrimes.shape_tracker.report import Change

_CONVOLUTIONS = ("conv", "conv_general_dilated", "conv_with_general_padding")


def _contracted(call: FailedCall, left: Shape, right: Shape) -> list[tuple[int, int]]:
    """The pairs of axes that a product sums over."""
    if not (left and right):
        return []
    if call.function in ("matmul", "dot", "batch_matmul"):
        return [(len(left) - 1, max(len(right) - 2, 0))]
    if call.function in ("inner", "vecdot"):
        return [(len(left) - 1, len(right) - 1)]
    axes: Any = None
    if call.function == "tensordot":
        axes = call.option("axes", 2, 2)
        if type(axes) is int:
            axes = (range(-axes, 0), range(axes))
    elif call.function == "dot_general":
        numbers = call.option("dimension_numbers", 2)
        axes = numbers[0] if isinstance(numbers, tuple) else None
    if not isinstance(axes, tuple):
        return []
    sides = [[side] if type(side) is int else side for side in axes]
    pairs = list(zip(*sides, strict=False))
    if not all(type(axis) is int for pair in pairs for axis in pair):
        return []
    return [(a % len(left), b % len(right)) for a, b in pairs]


def product(call: FailedCall) -> Mismatch | None:
    if len(call.arguments) < 2:
        return None
    left, right = call.arguments[:2]
    if str(left) == str(right) and _contracted(call, left.shape, right.shape):
        left.description, right.description = f"the first {left}", f"the second {right}"

    def fits(a: Shape, b: Shape) -> bool:
        pairs = _contracted(call, a, b)
        batches_fit = call.function != "matmul" or broadcasts(a[:-2], b[:-2])
        return bool(pairs) and batches_fit and all(a[i] == b[j] for i, j in pairs)

    def outcome(changed: Input, shape: Shape) -> str:
        a, b = (shape if argument is changed else argument.shape for argument in (left, right))
        pair = _contracted(call, a, b)[0]
        return f"so the product sums over {a[pair[0]]} elements"

    for i, j in _contracted(call, left.shape, right.shape):
        if left.shape[i] != right.shape[j]:
            why = "but a matrix product sums over those two, so they must be equal"
            suspects: list[Suspect] = [(left, i), (right, j)]
            return Mismatch(
                "product-sizes", f"{axes_differ(*suspects)}, {why}", suspects, fits, outcome
            )
    if call.function == "matmul" and (
        axis := broadcast_conflict(left.shape[:-2], right.shape[:-2])
    ):
        suspects = [(a, len(a.shape) - 2 + axis) for a in (left, right)]
        why = "but the batch axes of a matrix product must be equal or 1"
        return Mismatch("product-batch-axes", f"{axes_differ(*suspects)}, {why}", suspects, fits)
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


def einsum(call: FailedCall) -> Mismatch | None:
    subscripts = call.option("subscripts", 0)
    if call.function != "einsum" or not isinstance(subscripts, str):
        return None
    terms = subscripts.replace(" ", "").partition("->")[0].split(",")
    shapes = [argument.shape for argument in call.arguments]
    if len(terms) != len(shapes) or not (conflict := _einsum_conflict(terms, shapes)):
        return None
    suspects = [(call.arguments[position], axis) for position, axis in conflict]

    def fits(*changed: Shape) -> bool:
        replaced = {position: shape for (position, _), shape in zip(conflict, changed, strict=True)}
        return not _einsum_conflict(terms, [replaced.get(*item) for item in enumerate(shapes)])

    position, axis = conflict[0]
    if axis is None:
        named = count_axes(len(terms[position].replace("...", "")))
        problem = f"{shapes_of([suspects[0][0]])}, but its subscripts `{terms[position]}` name"
        return Mismatch("einsum-rank", f"{problem} {named}", suspects, fits)
    label = (_labels(terms[position], len(shapes[position])) or [])[axis].rstrip("0123456789")
    return Mismatch(
        "einsum-sizes",
        f"{axes_differ(*suspects)}, but `{subscripts}` calls both `{label}`",
        suspects,
        fits,
    )


def convolution(call: FailedCall) -> Mismatch | None:
    if call.function not in _CONVOLUTIONS or len(call.arguments) < 2:
        return None
    image, kernel = call.arguments[:2]
    is_general = call.function == "conv_general_dilated"
    layout = call.option("dimension_numbers", 6 if is_general else None)
    groups = call.option("feature_group_count", 7 if is_general else None, 1)
    if type(groups) is not int or not len(image.shape) == len(kernel.shape) > 2:
        return None
    if layout is None:
        axes = [1, 1]
    elif hasattr(layout, "lhs_spec"):
        axes = [layout.lhs_spec[1], layout.rhs_spec[1]]
    elif isinstance(layout, tuple) and all(isinstance(part, str) for part in layout):
        axes = [layout[0].index("C"), layout[1].index("I")]
    else:
        return None
    wanted = kernel.shape[axes[1]] * groups
    if image.shape[axes[0]] == wanted:
        return None
    suspects: list[Suspect] = [(image, axes[0]), (kernel, axes[1])]
    message = f"{axes_differ(*suspects)}, but the convolution reads both as the input channels"
    message += f", in {groups} groups" if groups > 1 else ""
    changes = []
    if is_general and layout is None and image.shape[3:] == (kernel.shape[2] * groups,):
        last = ("NHWC", "HWIO", "NHWC")
        advice = f"If the channels are last, say so: with `dimension_numbers={last}` they match."
        code = set_argument(call.node, "dimension_numbers", 6, last)
        changes.append(Change(advice, call.node_span, code))
    other_end = len(image.shape) - 1 if axes[0] == 1 else 1
    if image.shape[other_end] == wanted and image.name:
        moved = f"jnp.moveaxis({image.name}, {other_end}, {axes[0]})"
        advice = f"If axis {other_end} of {image} holds its channels, `{moved}` puts them in place."
        changes.append(Change(advice))
    return Mismatch("convolution-channels", message, suspects, changes=changes)


RULES = (product, einsum, convolution)
