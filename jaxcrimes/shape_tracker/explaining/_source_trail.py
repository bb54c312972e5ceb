"""Follow a value back through the source, where nothing was recorded.

NumPy has no hooks, and an array may be older than the tracker. So from where the record stops,
this walks assignments, arguments and returns back to the last expression that can have set the
size in question. Values that the frames still hold rule out the wrong turns.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from jaxcrimes.shape_tracker.explaining._failed_call import Argument, operand_nodes
from jaxcrimes.shape_tracker.explaining._provenance import Lineage, one_per_line
from jaxcrimes.shape_tracker.explaining._source_places import Place, Stack, element_at, reaching
from jaxcrimes.shape_tracker.recording import ELEMENTWISE, is_array, unaliased
from jaxcrimes.source import (
    UNKNOWN,
    Function,
    Origin,
    Span,
    bindings_in,
    enclosing_nodes,
    enclosing_scopes,
    own_nodes,
    syntax_tree,
    text_of,
)

_KEEPS_SHAPE = ELEMENTWISE | {"array", "asarray", "copy", "device_put", "device_get", "float32"}
_KEEPS_SHAPE |= {"nan_to_num", "round", "sort", "flip", "roll", "cumsum", "permutation", "sign"}
_KEEPS_SHAPE |= {"zeros_like", "ones_like", "full_like", "ascontiguousarray", "isnan", "to_numpy"}
_TYPED_IN = {"zeros", "ones", "full", "empty", "eye", "arange", "linspace", "array", "asarray"}
_TYPED_IN |= {
    "normal",
    "standard_normal",
    "randn",
    "rand",
    "random",
    "uniform",
    "randint",
    "integers",
}
_MOST_VISITS = 300
# As a key: any item that iterating gives.
_EACH = "<each>"


@dataclass
class Trail:
    """The lines that lead to a value, beginning with the one that set the size."""

    origins: list[Origin] = field(default_factory=list)
    is_worked_out: bool = False


def follow_in_source(argument: Argument, axis: int | None, lineage: Lineage, stack: Stack) -> Trail:
    """Continue from where `lineage` stops, unless that is at the step that set the size."""
    if lineage.quality != "shape" or (lineage.setter and lineage.setter[0].events != ("jit",)):
        return Trail()
    sought = f"the shape of {argument}" if axis is None else f"axis {axis} of {argument}"
    file, shape, keys = stack[-1][1].file, argument.shape, argument.keys
    nodes = [argument.node] if argument.node else []
    if lineage.path and lineage.end:
        step, (value, axis) = lineage.path[-1][0], lineage.end
        file, shape, keys = step.code.co_filename, value.shape, ()
        nodes = (
            [step.node]
            if lineage.setter and isinstance(step.node, ast.expr)
            else _operands(step.node)
        )
    size, from_end = (None, None) if axis is None else (shape[axis], axis - len(shape))
    search = _Search(size, [step.span for step, _ in lineage.path if step.events == ("jit",)])
    path = search.first(Place(stack, file, node, keys, len(shape), from_end) for node in nodes)
    if not path:
        return Trail()
    notes = [
        f"by the source, `{text_of(path[0].node)}` is the last step that can have set {sought}"
    ]
    notes += [f"leads to {argument}"] * len(path)
    origins = (Origin(p.file, p.node.lineno, note) for p, note in zip(path, notes, strict=False))
    return Trail(list(one_per_line(origins)), path[0].operation not in _TYPED_IN)


@dataclass
class _Search:
    """For an axis of `size`. `recorded_calls` are the jitted calls that the value came through."""

    size: int | None
    recorded_calls: list[Span]
    visits: int = 0

    def first(self, places: Iterable[Place]) -> list[Place]:
        """The steps from the setter to the first of these places that may hold what is sought."""
        for place in places:
            self.visits += 1
            if self.visits <= _MOST_VISITS and self._may_hold(place):
                path = self.first(self._sources(place))
                if path := path + ([] if isinstance(place.node, ast.Name) else [place]):
                    return path
        return []

    def _may_hold(self, place: Place) -> bool:
        if place.keys or (value := place.value()) is UNKNOWN:
            return True
        if not is_array(value) or len(value.shape) < -(place.axis or -place.rank):
            return isinstance(place.node, ast.List)
        return place.axis is None or value.shape[place.axis] == self.size

    def _sources(self, place: Place) -> Iterable[Place]:
        """Where the sought array, or one with the same size on that axis, may have come from."""
        if place.keys and (part := element_at(place.node, place.keys[:1])):
            return [replace(place, node=part, keys=place.keys[1:])]
        match place.node:
            case ast.Name(id=name):
                return self._bound(place, name)
            case ast.Attribute(value=owner, attr=name) if name not in ("T", "mT"):
                stores = bindings_in(syntax_tree(place.file) or owner, nested=True)
                values = [b.value for b in stores if b.name == ast.unparse(place.node) and b.value]
                return [
                    replace(place, node=values[-1], caller=None)
                    if values
                    else place.to(owner, name)
                ]
            case ast.Subscript(value=owner, slice=index):
                return _indexed(place, owner, index)
            case ast.IfExp(body=one, orelse=other):
                return map(place.to, (one, other))
            case ast.Call(func=callee) if found := place.to(callee).function():
                return _results(place, *found)
            case ast.Call() as call if place.keys:
                return _packed(place, call)
        operands = [] if place.keys else [*map(place.to, _operands(place.node))]
        if place.operation == "dot_general" and place.axis:
            return operands[-1:] if place.axis == -1 else operands[-2:-1]
        return operands if place.operation in _KEEPS_SHAPE else []

    def _bound(self, place: Place, name: str) -> Iterator[Place]:
        if (binding := reaching(name, place.span)) is None:
            return
        match binding.statement:
            case _ if binding.value is not None:
                yield place.to(binding.value)
            case ast.Assign(targets=[target, *_], value=source):
                yield place.to(source, *_position_in(target, binding.target))
            case ast.For(iter=rows) if is_array(place.to(rows).value()):
                yield replace(place, node=rows, rank=place.rank + 1)
            case ast.For(target=target, iter=source):
                yield place.to(source, _EACH, *_position_in(target, binding.target))
            case function if binding.is_parameter and isinstance(function, Function):
                for caller, call in self._callers(place, function):
                    for given in _passed_for(name, function, caller, call, place.span):
                        yield replace(place, file=caller.file, node=given, caller=caller.caller)

    def _callers(self, place: Place, function: Function) -> Iterator[tuple[Place, ast.Call]]:
        """The call of a function: as followed, on the stack, recorded, or the only one."""
        if place.caller is not None and isinstance(place.caller.node, ast.Call):
            yield place.caller, place.caller.node
            return
        stack = [now for _, now in place.stack]
        depth = next((i for i, now in enumerate(stack) if function in enclosing_scopes(now)), 0)
        spans = [stack[depth - 1]] if depth else self.recorded_calls[::-1]
        found = [(span.file, node) for span in spans for node in enclosing_nodes(span)[:1]]
        if not found:
            calls = (
                n for n in ast.walk(syntax_tree(place.file) or function) if isinstance(n, ast.Call)
            )
            name = getattr(function, "name", "")
            found = [(place.file, n) for n in calls if unaliased(n.func, place.file) == name]
            found = found if len(found) == 1 else []
        for file, node in found:
            if isinstance(node, ast.Call):
                yield replace(place, file=file, node=node, keys=()), node


def _passed_for(
    name: str, function: Function, caller: Place, call: ast.Call, inside: Span
) -> list[ast.expr]:
    """The arguments of a call that may have become a parameter, the likeliest first."""
    given = [item.value for item in call.keywords if item.arg == name]
    names = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
    # A loop or a library that is handed the function passes arguments on in its own order.
    handed = (caller.to(argument).function() for argument in call.args)
    if name in names and not any(found and found[1] is function for found in handed):
        classes = (node for node in enclosing_nodes(inside) if isinstance(node, ast.ClassDef))
        given += call.args[names.index(name) - any(function in c.body for c in classes) :][:1]
    return given + [argument for argument in call.args if is_array(caller.to(argument).value())]


def _results(place: Place, file: str, function: Function) -> Iterator[Place]:
    """What a function of the user's returns or yields to the call at `place`."""
    is_lambda = isinstance(function.body, ast.expr)
    for node in [function.body] if is_lambda else own_nodes(function):
        value = node.value if isinstance(node, ast.Return | ast.Yield) else is_lambda and node
        if isinstance(value, ast.expr):
            keys = place.keys[isinstance(node, ast.Yield) :]
            yield replace(place, file=file, node=value, keys=keys, caller=place)


def _packed(place: Place, call: ast.Call) -> list[Place]:
    """The argument that `zip`, `enumerate`, a named tuple or a dataclass holds at the keys."""
    match place.keys:
        case (each, int(index), *rest) if each == _EACH and place.operation in ("zip", "enumerate"):
            position, keys = index - (place.operation == "enumerate"), (_EACH, *rest)
        case (name, *rest) if isinstance(built := place.to(call.func).value(), type):
            fields = getattr(built, "__match_args__", ())
            position, keys = fields.index(name) if name in fields else -1, tuple(rest)
        case _:
            return []
    return [replace(place, node=part, keys=keys) for part in call.args[position : position + 1]]


def _indexed(place: Place, owner: ast.expr, index: ast.expr) -> Iterator[Place]:
    """The container that holds the array, or the array if the index leaves the axis whole."""
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    container, key, *values = (
        place.to(n).value(even_if_rebound=True) for n in (owner, index, *parts)
    )
    if type(key) is str or (
        type(key) is int and (place.keys or isinstance(container, tuple | list))
    ):
        yield place.to(owner, key)
        return
    is_number = [hasattr(type(v), "__index__") and not getattr(v, "shape", ()) for v in values]
    # For each axis of the result, the axis that it is taken from whole, or None.
    sources: list[int | None] = []
    rank, spare = 0, place.rank - sum(v is not ... for v in values) + sum(is_number)
    for part, value, drops in [*zip(parts, values, is_number, strict=True), (index, ..., False)]:
        if value is ...:
            sources += range(rank, rank + spare)
            rank, spare = rank + spare, 0
        else:
            sources += [] if drops else [rank if ast.unparse(part) == ":" else None]
            rank += value is not None
    if place.axis and len(sources) == place.rank and (source := sources[place.axis]) is not None:
        yield replace(place, node=owner, rank=rank, axis=source - rank)


def _operands(node: ast.AST | None) -> list[ast.expr]:
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    receiver, positional, keywords = operand_nodes(node) if node else (None, [], {})
    return [*filter(None, [receiver]), *positional, *keywords.values()]


def _position_in(target: ast.expr, part: ast.AST) -> list[int]:
    for index, element in enumerate(getattr(target, "elts", ())):
        if part in ast.walk(element):
            return [index, *_position_in(element, part)]
    return []
