"""Find in the source what set an array's size, where nothing was recorded.

NumPy has no hooks, and an array may be older than the tracker. `Expression.sources` follows the
value itself. This adds the operations that keep an axis, and drops the sources whose shape differs.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from jaxcrimes.evidence.code.containers import EACH, Path
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.errors.operands import operand_nodes
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._provenance import Lineage, one_per_line
from jaxcrimes.shape_tracker.recording import (
    ELEMENTWISE,
    PRIMITIVE_OF,
    called_name,
    is_array,
    unaliased,
)
from jaxcrimes.source import UNKNOWN, Binding, Origin

_KEEPS_SHAPE = ELEMENTWISE | {"array", "asarray", "copy", "device_put", "device_get", "float32"}
_KEEPS_SHAPE |= {"nan_to_num", "round", "sort", "flip", "roll", "cumsum", "permutation", "sign"}
_KEEPS_SHAPE |= {"zeros_like", "ones_like", "full_like", "ascontiguousarray", "isnan", "to_numpy"}
_TYPED_IN = {"zeros", "ones", "full", "empty", "eye", "arange", "linspace", "array", "asarray"}
_TYPED_IN |= {"normal", "standard_normal", "randn", "rand", "random", "uniform"}
_TYPED_IN |= {"randint", "integers"}
_MOST_VISITS = 300


@dataclass
class Trail:
    """The lines that lead to a value, beginning with the one that set the size."""

    origins: list[Origin] = field(default_factory=list)
    is_worked_out: bool = False


@dataclass(frozen=True)
class _Sought:
    """The array at `path` in the value of `code`, and one of its axes, counted from the end."""

    code: Expression
    path: Path
    rank: int
    axis: int | None

    def at(self, node: ast.expr) -> _Sought:
        return replace(self, code=self.code.beside(node))


def follow_in_source(given: Input, axis: int | None, lineage: Lineage, call: FailedCall) -> Trail:
    """Continue from where `lineage` stops, unless that is at the step that set the size."""
    if lineage.quality != "shape" or (lineage.setter and lineage.setter[0].events != ("jit",)):
        return Trail()
    subject = f"the shape of {given}" if axis is None else f"axis {axis} of {given}"
    shape, path, starts = given.shape, given.keys, [call.code(given.node)] if given.node else []
    if lineage.path and lineage.end:
        (value, axis), path, starts = lineage.end, (), _where_the_record_ends(lineage, call)
        shape = value.shape
    size, from_end = (None, None) if axis is None else (shape[axis], axis - len(shape))
    found = _Search(size).first(_Sought(code, path, len(shape), from_end) for code in starts)
    if not found:
        return Trail()
    setter = f"by the source, `{found[0].text}` is the last step that can have set {subject}"
    origins = [found[0].origin(setter), *(each.origin(f"leads to {given}") for each in found)]
    return Trail(list(one_per_line(origins)), _operation(found[0]) not in _TYPED_IN)


def _where_the_record_ends(lineage: Lineage, call: FailedCall) -> list[Expression]:
    """The oldest step's operands, inside the jitted calls through which the value came."""
    code = call.code(ast.Constant(None))
    for step, _ in lineage.path[:-1]:
        if step.events == ("jit",) and isinstance(node := step.node, ast.Call):
            code = (code.beside(node, step.span.file).enter() or [code])[0]
    last = lineage.path[-1][0]
    is_whole = lineage.setter and isinstance(last.node, ast.expr)
    nodes = [last.node] if is_whole else operand_nodes(last.node)
    return [code.beside(node, last.span.file) for node in nodes if isinstance(node, ast.expr)]


@dataclass
class _Search:
    """For an axis of `size`."""

    size: int | None
    visits: int = 0

    def first(self, candidates: Iterable[_Sought]) -> list[Expression]:
        """The steps from the setter to the first candidate that may hold what is sought."""
        for sought in candidates:
            self.visits += 1
            if self.visits <= _MOST_VISITS and self._may_hold(sought):
                found = self.first(_sources(sought))
                if found := found + (
                    [] if isinstance(sought.code.node, ast.Name) else [sought.code]
                ):
                    return found
        return []

    def _may_hold(self, sought: _Sought) -> bool:
        if sought.path or (value := sought.code.value) is UNKNOWN or sought.code.is_stale:
            return True
        if not is_array(value) or len(value.shape) < -(sought.axis or -sought.rank):
            return isinstance(sought.code.node, ast.List)
        return sought.axis is None or value.shape[sought.axis] == self.size


def _sources(sought: _Sought) -> Iterable[_Sought]:
    """Where the sought array, or one with the same size on that axis, may have come from."""
    code = sought.code
    match code.node, code.binding:
        case ast.Attribute(attr="T" | "mT"), _:
            return []
        case ast.Subscript(owner, index), None if not _is_lookup(sought, owner, index):
            return _indexed(sought, owner, index)
        case _, Binding(statement=ast.AugAssign(target=target)):
            return [sought.at(target)]
    if earlier := code.sources(sought.path):
        return [
            replace(sought, code=each, path=(), rank=sought.rank + 1)  # A loop over its rows.
            if path == (EACH,) and is_array(each.value)
            else replace(sought, code=each, path=path)
            for each, path in earlier
        ]
    if (binding := code.binding) and binding.is_parameter:
        # A loop or a library that is handed the function passes arguments on in its own order.
        caller = code.caller_of(binding.statement)  # type: ignore[arg-type]
        given = [caller.beside(node) for node in operand_nodes(caller.node)] if caller else []
        return [replace(sought, code=each) for each in given if is_array(each.value)]
    operands = [] if sought.path else [*map(sought.at, operand_nodes(code.node))]
    if _operation(code) == "dot_general" and sought.axis:
        return operands[-1:] if sought.axis == -1 else operands[-2:-1]
    return operands if _operation(code) in _KEEPS_SHAPE else []


def _operation(code: Expression) -> str | None:
    name = called_name(code.node, lambda callee: unaliased(callee, code.file))
    return "neg" if isinstance(code.node, ast.UnaryOp) else PRIMITIVE_OF.get(name or "", name)


def _is_lookup(sought: _Sought, owner: ast.expr, index: ast.expr) -> bool:
    """Whether a subscript takes an item from a container, and not a part of an array."""
    holder = sought.code.beside(owner)
    key, written = holder.beside(index).value, holder.made().node
    is_container = isinstance(holder.value, tuple | list | dict)
    is_container |= isinstance(written, ast.Tuple | ast.List | ast.Dict | ast.ListComp)
    return type(key) is str or (type(key) is int and (is_container or bool(sought.path)))


def _indexed(sought: _Sought, owner: ast.expr, index: ast.expr) -> Iterator[_Sought]:
    """The array that is indexed, if the index leaves the axis whole."""
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    values = [sought.code.beside(part).value for part in parts]
    is_number = [hasattr(type(v), "__index__") and not getattr(v, "shape", ()) for v in values]
    # For each axis of the result, the axis that it is taken from whole, or None.
    sources: list[int | None] = []
    rank, spare = 0, sought.rank - sum(v is not ... for v in values) + sum(is_number)
    for part, value, drops in [*zip(parts, values, is_number, strict=True), (index, ..., False)]:
        if value is ...:
            sources += range(rank, rank + spare)
            rank, spare = rank + spare, 0
        else:
            sources += [] if drops else [rank if ast.unparse(part) == ":" else None]
            rank += value is not None
    if sought.axis and len(sources) == sought.rank and (source := sources[sought.axis]) is not None:
        yield replace(sought.at(owner), rank=rank, axis=source - rank)
