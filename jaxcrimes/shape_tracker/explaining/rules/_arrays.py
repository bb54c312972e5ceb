"""Shape errors of joining, reshaping, broadcasting and indexing arrays."""

from __future__ import annotations

import ast
import itertools
import math

import numpy as np

from jaxcrimes._jax_compat.messages import axes, shape_words
from jaxcrimes._jax_compat.messages import shapes as said
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    axes_differ,
    broadcast_conflict,
    broadcasts,
    count_axes,
    listed,
    shapes_of,
    without_leading_ones,
)
from jaxcrimes.shape_tracker.explaining._suggestions import set_argument
from jaxcrimes.shape_tracker.recording import Shape
from jaxcrimes.shape_tracker.report import Change

_JOINS = {"concatenate": 0, "concat": 0, "append": 0, "vstack": 0, "hstack": 1, "column_stack": 1}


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
    if (found := call.read(said.RESHAPE)) is None:
        return None
    old, new = found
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
    shapes = said.shapes_in(call.text)
    if not call.says(said.REQUESTED_SHAPE) or len(shapes) != 2:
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
    if call.says(shape_words.BROADCAST):
        quoted = [without_leading_ones(shape) for shape in said.shapes_in(call.text)]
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

    def outcome(changed: Input, shape: Shape) -> str:
        rest = [argument for argument in involved if argument is not changed]
        result = np.broadcast_shapes(shape, *(argument.shape for argument in rest))
        whole = (str(argument) for argument in rest if argument.shape == result)
        return _spread(shape, result, next(whole, f"the broadcast shape {result}"))

    why = "but broadcasting lines axes up from the last and needs them equal or 1"
    return Mismatch("broadcast-sizes", f"{axes_differ(*suspects)}, {why}", suspects, fits, outcome)


def _of_rank(call: FailedCall, rank: int) -> Input | None:
    return next((argument for argument in call.arguments if len(argument.shape) == rank), None)


def missing_axis(call: FailedCall) -> Mismatch | None:
    if found := call.read(axes.OUTPUT_AXIS):
        axis, array = found.axis, _of_rank(call, found.rank)
    else:
        axis, array = call.option("axis"), next(iter(call.arguments), None)
        if not call.says(said.INDEX_OUT_OF_RANGE) or type(axis) is not int:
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
    if (found := call.read(said.RANK)) and (count := found.number):
        return Mismatch(
            "too-many-indices",
            f"{shapes_of([array])}, so {count_axes(len(array.shape))}, but is indexed on {count}",
            [(array, None)],
            lambda shape: len(shape) >= count,
        )
    if call.says(said.MASK_SHAPE) and len(shapes := said.shapes_in(call.text)) == 2:
        for mask in call.arguments[1:]:
            if mask.shape == shapes[0]:
                problem = f"the mask {shapes_of([mask])}, but the axes of {array} that it selects"
                return Mismatch(
                    "mask-shape", f"{problem} from have {shapes[1]}", [(mask, None), (array, None)]
                )
    return None


def stored_parameter(call: FailedCall) -> Mismatch | None:
    """Flax's linen works a parameter's shape out from the input, and holds another."""
    found = call.read(said.STORED_PARAMETER)
    if (
        not found
        or len(shapes := said.shapes_in(call.text)) != 2
        or len(shapes[0]) != len(shapes[1])
    ):
        return None
    differing = [(a, b) for a, b in zip(*shapes, strict=True) if a != b]
    layer = f" of `{found.layer}`" if found.layer else ""
    inputs = [a for a in call.arguments if a.shape and "params" not in a.keys]
    for array, (sizes, stored) in itertools.product(
        inputs if len(differing) == 1 else (),
        [(differing[0], shapes[1]), (differing[0][::-1], shapes[0])],
    ):
        if array.shape[-1] == sizes[0]:
            axis = len(array.shape) - 1
            return Mismatch(
                "stored-parameter",
                f"axis {axis} of {array} has {sizes[0]}, but the `{found.name}`{layer} has shape "
                f"{stored}: it was made for {sizes[1]}",
                [(array, axis)],
                lambda shape, made_for=sizes[1]: shape[-1:] == (made_for,),
            )
    return None


RULES = (join, reshape, requested_shape, broadcast, missing_axis, indexing, stored_parameter)
