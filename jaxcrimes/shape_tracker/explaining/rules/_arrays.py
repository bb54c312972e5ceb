"""One rule for each way in which an operation on arrays refuses their shapes."""

from __future__ import annotations

import ast
import itertools
import math
from typing import Any

import numpy as np

from jaxcrimes._jax_compat import messages
from jaxcrimes.shape_tracker.explaining._failed_call import Argument, FailedCall
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    axes_differ,
    broadcast_conflict,
    broadcasts,
    count_axes,
    listed,
    shapes_in,
    shapes_of,
    without_leading_ones,
)
from jaxcrimes.shape_tracker.explaining._suggestions import set_argument
from jaxcrimes.shape_tracker.recording import Shape
from jaxcrimes.shape_tracker.report import Change

_CONVOLUTIONS = ("conv", "conv_general_dilated", "conv_with_general_padding")
_JOINS = {"concatenate": 0, "concat": 0, "append": 0, "vstack": 0, "hstack": 1, "column_stack": 1}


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
    if str(left) == str(right):
        left.description, right.description = f"the first {left}", f"the second {right}"

    def fits(a: Shape, b: Shape) -> bool:
        pairs = _contracted(call, a, b)
        batches_fit = call.function != "matmul" or broadcasts(a[:-2], b[:-2])
        return bool(pairs) and batches_fit and all(a[i] == b[j] for i, j in pairs)

    def outcome(changed: Argument, shape: Shape) -> str:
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


def _join_conflict(a: Shape, b: Shape, joined: int | None) -> int | None:
    differing = (i for i in range(len(a)) if a[i] != b[i])
    return next((i for i in differing if joined is None or i != joined % len(a)), None)


def join(call: FailedCall) -> Mismatch | None:
    if call.function != "stack" and call.function not in _JOINS:
        return None
    if call.function != "append" and any(
        a.node is call.given("axis", 1) for a in call.arguments if a.node
    ):
        return None  # the arrays were not put in a list
    joined = _JOINS.get(call.function or "")
    takes_axis = call.function in ("concatenate", "concat", "append")
    position = 2 if call.function == "append" else 1
    if takes_axis:
        joined = call.option("axis", position, 0)
        joined = call.option("dimension", default=joined)
        if type(joined) is not int:
            return None

    def fits(a: Shape, b: Shape) -> bool:
        return len(a) == len(b) and _join_conflict(a, b, joined) is None

    for first, other in itertools.product(call.arguments[:1], call.arguments[1:]):
        if len(first.shape) != len(other.shape):
            if not takes_axis and call.function != "stack":
                return None  # these add axes by rules of their own
            why = f"but `{call.function}` needs the same number of axes in each"
            message = f"{shapes_of([first, other])}, {why}"
            fewer = sorted((first, other), key=lambda argument: len(argument.shape))
            return Mismatch("join-ranks", message, [(a, None) for a in fewer], fits)
        if len(first.shape) == 1 and not takes_axis:
            joined = None
        if (axis := _join_conflict(first.shape, other.shape, joined)) is not None:
            why = "needs equal shapes" if joined is None else f"lets only axis {joined} differ"
            suspects: list[Suspect] = [(first, axis), (other, axis)]
            message = f"{axes_differ(*suspects)}, but `{call.function}` {why}"
            mismatch = Mismatch("join-sizes", message, suspects, fits)
            shapes = [argument.shape for argument in call.arguments]
            if takes_axis and len({(len(s), s[:axis], s[axis + 1 :]) for s in shapes}) == 1:
                advice = f"Join along `axis={axis}`: the shapes differ only there."
                keyword = "dimension" if call.given("dimension") else "axis"
                code = set_argument(call.node, keyword, position, axis)
                mismatch.changes = [Change(advice, call.node_span, code)]
            return mismatch
    return None


def reshape(call: FailedCall) -> Mismatch | None:
    if not (found := messages.RESHAPE.search(call.text)):
        return None
    old, new = (shapes_in(f"[{found[part].strip(',')}]")[0] for part in ("old", "new"))
    array = next((argument for argument in call.arguments if argument.shape == old), None)
    if array is None:
        return None
    size = math.prod(dimension for dimension in new if dimension != -1)
    needs = f"a multiple of {size}" if -1 in new else size
    # An axis that the new shape keeps, or splits exactly, is not the one that went wrong.
    runs = {math.prod(new[i:j]) for i, j in itertools.combinations(range(len(new) + 1), 2)}
    odd_axes = [axis for axis, dimension in enumerate(old) if dimension not in runs]
    return Mismatch(
        "reshape-size",
        f"{shapes_of([array])}, which is {math.prod(old)} elements, but shape {new} needs {needs}",
        [(array, odd_axes[0] if len(odd_axes) == 1 else None)],
    )


def requested_shape(call: FailedCall) -> Mismatch | None:
    """`x.at[...].set(v)` and `broadcast_to`: one array has to fill a given shape."""
    shapes = shapes_in(call.text)
    if not messages.REQUESTED_SHAPE.search(call.text) or len(shapes) != 2:
        return None
    given, wanted = shapes
    array = next((a for a in reversed(call.arguments) if a.shape == given), None)
    if array is None or (len(call.arguments) > 1 and array is call.arguments[0]):
        return None
    is_update = len(call.arguments) > 1
    target = f"the selected part of {call.arguments[0]} has" if is_update else "it has to fill"
    conflict = broadcast_conflict(given, wanted) if len(given) <= len(wanted) else None
    suspects: list[Suspect] = [(array, None if conflict is None else len(given) + conflict)]
    suspects += [(call.arguments[0], None)] if is_update else []

    def fits(shape: Shape, *others: Shape) -> bool:
        unchanged = others == tuple(argument.shape for argument, _ in suspects[1:])
        pairs = zip(shape[::-1], wanted[::-1], strict=False)
        return unchanged and len(shape) <= len(wanted) and all(a in (1, b) for a, b in pairs)

    message = f"{shapes_of([array])}, but {target} shape {wanted}"
    return Mismatch(
        "requested-shape",
        message,
        suspects,
        fits,
        lambda _, new: _spread(new, wanted, "the target"),
    )


def _spread(shape: Shape, result: Shape, name: str) -> str:
    """What broadcasting does with an array of `shape` to reach `result`, which is called `name`."""
    sizes = (1,) * (len(result) - len(shape)) + shape
    varies = [str(axis) for axis, size in enumerate(sizes) if size != 1]
    repeats = [str(axis) for axis, size in enumerate(sizes) if size != result[axis]]
    if not (varies and repeats):
        return f"so they broadcast to {result}"
    along, across = (f"{'axes' if a[1:] else 'axis'} {listed(a)}" for a in (varies, repeats))
    return f"so it varies along {along} of {name} and is repeated along {across}"


def broadcast(call: FailedCall) -> Mismatch | None:
    involved = call.arguments
    if messages.BROADCASTING.search(call.text):
        quoted = [without_leading_ones(shape) for shape in shapes_in(call.text)]
        involved = [a for a in involved if without_leading_ones(a.shape) in quoted]
    elif not isinstance(call.node, ast.BinOp | ast.Compare) or call.function == "matmul":
        return None
    pairs = itertools.combinations(involved, 2)
    if (pair := next((p for p in pairs if not broadcasts(p[0].shape, p[1].shape)), None)) is None:
        return None
    axis = broadcast_conflict(pair[0].shape, pair[1].shape) or 0
    suspects: list[Suspect] = [(a, len(a.shape) + axis) for a in pair]
    others = [argument.shape for argument in involved if argument not in pair]

    def fits(*shapes: Shape) -> bool:
        return broadcasts(*shapes, *others)

    def outcome(changed: Argument, shape: Shape) -> str:
        rest = [argument for argument in involved if argument is not changed]
        result = np.broadcast_shapes(shape, *(argument.shape for argument in rest))
        whole = (str(argument) for argument in rest if argument.shape == result)
        return _spread(shape, result, next(whole, f"the broadcast shape {result}"))

    why = "but broadcasting lines axes up from the last and needs them equal or 1"
    return Mismatch("broadcast-sizes", f"{axes_differ(*suspects)}, {why}", suspects, fits, outcome)


def _of_rank(call: FailedCall, rank: int) -> Argument | None:
    return next((argument for argument in call.arguments if len(argument.shape) == rank), None)


def missing_axis(call: FailedCall) -> Mismatch | None:
    if found := messages.AXIS_OUT_OF_BOUNDS.search(call.text):
        axis, array = int(found[1]), _of_rank(call, int(found[2]))
    else:
        axis, array = call.option("axis"), next(iter(call.arguments), None)
        if not messages.INDEX_OUT_OF_RANGE.search(call.text) or type(axis) is not int:
            return None
    if array is None or -len(array.shape) <= axis < len(array.shape):
        return None
    return Mismatch(
        "missing-axis",
        f"{shapes_of([array])}, so it has no axis {axis}",
        [(array, None)],
        lambda shape: -len(shape) <= axis < len(shape),
    )


def indexing(call: FailedCall) -> Mismatch | None:
    if not call.arguments:
        return None
    array = call.arguments[0]
    if found := messages.TOO_MANY_INDICES.search(call.text):
        count = int(found[1])
        return Mismatch(
            "too-many-indices",
            f"{shapes_of([array])}, so {count_axes(len(array.shape))}, but is indexed on {count}",
            [(array, None)],
            lambda shape: len(shape) >= count,
        )
    if messages.MASK_SHAPE.search(call.text) and len(shapes := shapes_in(call.text)) == 2:
        for mask in call.arguments[1:]:
            if mask.shape == shapes[0]:
                problem = f"the mask {shapes_of([mask])}, but the axes of {array} that it selects"
                return Mismatch(
                    "mask-shape", f"{problem} from have {shapes[1]}", [(mask, None), (array, None)]
                )
    return None


def stored_parameter(call: FailedCall) -> Mismatch | None:
    """Flax's linen works a parameter's shape out from the input, and holds another."""
    found = messages.STORED_PARAMETER.search(call.text)
    if not found or len(shapes := shapes_in(call.text)) != 2 or len(shapes[0]) != len(shapes[1]):
        return None
    differing = [(a, b) for a, b in zip(*shapes, strict=True) if a != b]
    layer = f" of `{found[2].strip('/')}`" if found[2].strip("/") else ""
    inputs = [a for a in call.arguments if a.shape and "params" not in a.keys]
    for array, (sizes, stored) in itertools.product(
        inputs if len(differing) == 1 else (),
        [(differing[0], shapes[1]), (differing[0][::-1], shapes[0])],
    ):
        if array.shape[-1] == sizes[0]:
            axis = len(array.shape) - 1
            return Mismatch(
                "stored-parameter",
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
