"""Crime 11: an index that the user wrote lies outside its array."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxcrimes._jax_compat.jaxprs import opened
from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.silent._calls import Call
from jaxcrimes.diagnosis.silent._flow import definitions, is_in_branch, statement_path, uses
from jaxcrimes.diagnosis.silent._jaxprs import INDEXING, contents
from jaxcrimes.diagnosis.silent._replay import CannotReplay, Place, Plan, Replay, as_inputs
from jaxcrimes.diagnosis.silent._stacks import live_stack, own_stack
from jaxcrimes.records import Finding
from jaxcrimes.source import Span

_MASKING = ("where", "select", "nan_to_num")
_MOST_PLANS = 64


class BoundsCheck:
    def __init__(self) -> None:
        self._plan = functools.lru_cache(_MOST_PLANS)(lambda jaxpr: Plan(_index_operands))

    def cares_about(self, jaxpr: Any) -> bool:
        return not INDEXING.isdisjoint(contents(jaxpr))

    def examine(self, call: Call, deadline: float) -> list[Finding]:
        found: dict[Span, Finding] = {}

        def visit(equation: Any, place: Place, inputs: list[Any], outputs: Any) -> None:
            if equation.primitive.name not in INDEXING or place.backward or not place.stack:
                return
            span = place.stack[0]
            if span not in found and _indexing_at(span) and _index_operands(equation):
                for indices, size, width in _ranges(equation, inputs):
                    outside = indices[(indices < 0) | (indices > size - width)]
                    if outside.size:
                        found[span] = _finding(span, equation, int(outside.flat[0]), size)

        nothing = (False,) * len(opened(call.jaxpr).outvars)
        with contextlib.suppress(CannotReplay):
            inputs = as_inputs(call.jaxpr, call.inputs)
            replay = Replay(self._plan(call.jaxpr), visit, deadline)
            replay.run(call.jaxpr, inputs, nothing, Place(live_stack()))
        return list(found.values())


def _index_operands(equation: Any) -> Sequence[Any]:
    name = equation.primitive.name
    if name not in INDEXING or ((stack := own_stack(equation)) and not _indexing_at(stack[0])):
        return ()
    if name.startswith("dynamic"):
        return equation.invars[1 if name == "dynamic_slice" else 2 :]
    return equation.invars[1:2]


def _ranges(equation: Any, inputs: list[Any]) -> Iterator[tuple[np.ndarray, int, int]]:
    """For each indexed axis: the indices, its size, and how many elements an index covers."""
    name, params = equation.primitive.name, equation.params
    shape = equation.invars[0].aval.shape
    if name.startswith("dynamic"):
        widths = params.get("slice_sizes") or equation.invars[1].aval.shape
        for start, size, width in zip(inputs[-len(shape) :], shape, widths, strict=True):
            yield np.asarray(start.array), size, width
        return
    numbers, indices = params["dimension_numbers"], np.asarray(inputs[1].array)
    axes = numbers.start_index_map if name == "gather" else numbers.scatter_dims_to_operand_dims
    for position, axis in enumerate(axes):
        yield (
            indices[..., position],
            shape[axis],
            params["slice_sizes"][axis] if name == "gather" else 1,
        )


@functools.lru_cache(maxsize=1024)
def _indexing_at(span: Span) -> ast.expr | None:
    """The user's own indexing there, unless they have shown that an overrun is expected."""
    node = next(iter(statement_path(span)), None)
    match node:
        case ast.Subscript(slice=index):
            is_write = False
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(attr="at"), index), method)):
            is_write = method != "get"
        case ast.Call() if called_name(node) in ("take", "take_along_axis"):
            index, is_write = node, False
        case _:
            return None
    if any(word.arg in ("mode", "fill_value") for word in getattr(node, "keywords", ())):
        return None
    # Padding made by `size=` or by a sentinel points past the end on purpose.
    sentinel = r"fill_value" + (r"|where\(" if is_write else "")
    if any(re.search(sentinel, ast.unparse(source)) for source in definitions(index, span)):
        return None
    return None if _is_masked(span) or is_in_branch(span) else node


def _is_masked(span: Span) -> bool:
    for path in uses(span, hops=2):
        for node in path[1:]:
            if called_name(node) in _MASKING or any(
                k.arg == "where" for k in getattr(node, "keywords", ())
            ):
                return True
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.BitAnd):
                factors = (f for f in (node.left, node.right) if f not in path)
                sources = (ast.walk(source) for f in factors for source in definitions(f, span))
                if any(
                    isinstance(part, ast.Compare) or "mask" in getattr(part, "id", "")
                    for parts in sources
                    for part in parts
                ):
                    return True
    return False


def _finding(span: Span, equation: Any, index: int, size: int) -> Finding:
    node = _indexing_at(span) or ast.Constant(None)
    if "scatter" in equation.primitive.name or "update" in equation.primitive.name:
        outcome = "the update is dropped"
    elif called_name(node).startswith("take"):
        outcome = "the result is filled with NaN or a huge integer"
    else:
        outcome = "the nearest element is read in its place"
    written = index - size if index < 0 else index
    return Finding.at(
        span,
        "out-of-bounds",
        f"{quote(node)} uses index {written} on an axis of size {size}. "
        f"JAX raises nothing: {outcome}.",
        "Correct the index. If going past the end is intended, say what should happen, as in "
        '`x.at[index].get(mode="fill", fill_value=0)`.',
    )
