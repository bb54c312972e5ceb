"""Follow a value back through the source, where nothing was recorded.

NumPy has no hooks, and an array may be older than the tracker. So from where the record stops,
this walks assignments, arguments and returns back to the last expression that can have set the
size in question. Values that the frames still hold rule out the wrong turns.
"""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import Any

from jaxcrimes.shape_tracker.explaining._failed_call import Argument, Keys, operand_nodes
from jaxcrimes.shape_tracker.explaining._provenance import Lineage, one_per_line
from jaxcrimes.shape_tracker.recording import (
    ELEMENTWISE,
    PRIMITIVE_OF,
    called_name,
    is_array,
    unaliased,
)
from jaxcrimes.source import (
    UNKNOWN,
    Binding,
    Function,
    Origin,
    Span,
    bindings_in,
    bindings_of,
    enclosing_nodes,
    enclosing_scopes,
    evaluate,
    function_syntax,
    is_user_file,
    own_nodes,
    syntax_tree,
    text_of,
    variables_of,
)

# The user's frames in the traceback, outermost first, each with what it was executing.
Stack = list[tuple[FrameType, Span]]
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


@dataclass(frozen=True)
class _Place:
    """An expression, and what is sought in its value: the array at `keys`, and one of its axes.

    `axis` counts from the end. `caller` is the call through which its function was entered.
    """

    file: str
    node: ast.expr
    keys: Keys
    rank: int
    axis: int | None
    caller: _Place | None = None

    @property
    def span(self) -> Span:
        return Span.of_node(self.file, self.node)

    def to(self, node: ast.expr, *keys: int | str) -> _Place:
        return replace(self, node=node, keys=(*keys, *self.keys))


def element_at(node: ast.expr | None, keys: Keys) -> ast.expr | None:
    """The part of a tuple, list or dict display, or of a record's construction, at these keys."""
    for key in keys:
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts) if type(key) is int:
                node = next(iter(parts[key:]), None)
            case ast.Dict(keys=names, values=parts):
                node = dict(zip((evaluate(n, {}) for n in names), parts, strict=True)).get(key)
            case ast.Call(keywords=keywords):
                node = next((item.value for item in keywords if item.arg == key), None)
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.DictComp(value=part):
                node = part
            case _:
                return None
    return node


def follow_in_source(argument: Argument, axis: int | None, lineage: Lineage, stack: Stack) -> Trail:
    """Continue from where `lineage` stops, unless that is at the step that set the size."""
    shape, where = (
        argument.shape,
        f"the shape of {argument}" if axis is None else f"axis {axis} of {argument}",
    )
    file, keys = stack[-1][1].file, argument.keys
    nodes: Sequence[ast.AST | None] = [argument.node]
    if (lineage.setter and lineage.setter[0].events != ("jit",)) or lineage.quality != "shape":
        return Trail()
    if lineage.path and lineage.end:
        step, (value, axis) = lineage.path[-1][0], lineage.end
        file, shape, keys = step.code.co_filename, value.shape, ()
        nodes = [*_operands(step.node)] if lineage.setter is None else [step.node]
    search = _Search(stack, None if axis is None else shape[axis], lineage)
    from_end = None if axis is None else axis - len(shape)
    places = (_Place(file, n, keys, len(shape), from_end) for n in nodes if isinstance(n, ast.expr))
    if not (path := search.first(places))[1:] and not (path and search.is_setter(path[0])):
        return Trail()
    setter, *rest = path
    note = f"by the source, `{text_of(setter.node)}` is the last step that can have set {where}"
    origins = [Origin(setter.file, setter.node.lineno, note)]
    origins += [
        Origin(p.file, p.node.lineno, f"leads to {argument}") for p in rest if search.is_setter(p)
    ]
    return Trail(list(one_per_line(origins)), _operation(setter) not in _TYPED_IN)


class _Search:
    def __init__(self, stack: Stack, size: int | None, lineage: Lineage) -> None:
        self._stack, self._size, self._visits = stack, size, 0
        self._recorded_calls = [step.span for step, _ in lineage.path if step.events == ("jit",)]

    @staticmethod
    def is_setter(place: _Place) -> bool:
        return not isinstance(place.node, ast.Name)

    def first(self, places: Iterator[_Place]) -> list[_Place]:
        """From the setter to the first of these places that may hold what is sought."""
        for place in places:
            self._visits += 1
            if self._visits > _MOST_VISITS or not self._may_hold(place):
                continue
            if (path := self.first(self._sources(place))) or self.is_setter(place):
                return [*path, place]
        return []

    def _may_hold(self, place: _Place) -> bool:
        value = self._value(place)
        if value is UNKNOWN or place.keys:
            return True
        if not is_array(value) or len(value.shape) < -(place.axis or -place.rank):
            return isinstance(place.node, ast.List) or hasattr(type(value), "to_numpy")
        return place.axis is None or value.shape[place.axis] == self._size

    def _value(self, place: _Place, even_if_stale: bool = False) -> Any:
        """An expression's value, if the frames still hold what it had."""
        scope = enclosing_scopes(place.span)[0]
        frames = [(frame, at) for frame, at in self._stack if at.file == place.file]
        live = [
            pair for pair in frames if enclosing_scopes(pair[1])[0] is scope and not place.caller
        ]
        variables: Mapping[str, Any] = frames[-1][0].f_globals if frames else {}
        hidden = {binding.name for binding in bindings_in(scope)} if not live else set()
        if live:
            variables = variables_of(live[-1][0])
        for name in () if even_if_stale or not live else _names_in(place.node):
            if _reaching(name, place.span) != _reaching(name, live[-1][1]):
                hidden.add(name)
        return evaluate(place.node, ChainMap(dict.fromkeys(hidden, UNKNOWN), variables))  # type: ignore[arg-type]

    def _sources(self, place: _Place) -> Iterator[_Place]:
        """Where the sought array, or one with the same size on that axis, may have come from."""
        node, keys = place.node, place.keys
        operation = _operation(place)
        if keys and (part := element_at(node, keys[:1])):
            yield replace(place, node=part, keys=keys[1:])
        elif (
            isinstance(node, ast.Call) and keys and keys[0] in (fields := self._fields(place, node))
        ):
            parts = node.args[fields.index(keys[0]) :][:1]
            yield from (replace(place, node=part, keys=keys[1:]) for part in parts)
        elif isinstance(node, ast.Name):
            yield from self._bound(place, node.id)
        elif isinstance(node, ast.Attribute) and node.attr != "T":
            stores = bindings_in(syntax_tree(place.file) or node, nested=True)
            values = [b.value for b in stores if b.name == ast.unparse(node) and b.value]
            yield (
                replace(place.to(values[-1]), caller=None)
                if values
                else place.to(node.value, node.attr)
            )
        elif isinstance(node, ast.Subscript):
            yield from self._indexed(place, node)
        elif isinstance(node, ast.IfExp):
            yield from map(place.to, (node.body, node.orelse))
        elif isinstance(node, ast.Call) and (found := self._callee(place, node)):
            file, function = found
            for result in (
                [ast.Return(function.body)]
                if isinstance(function, ast.Lambda)
                else own_nodes(function)
            ):
                if isinstance(result, ast.Return | ast.Yield) and result.value:
                    rest = keys[isinstance(result, ast.Yield) :]
                    yield replace(place, file=file, node=result.value, keys=rest, caller=place)
        elif (
            keys[:1] == (_EACH,)
            and operation in ("zip", "enumerate")
            and type(keys[1:2] and keys[1]) is int
        ):
            for part in _operands(node, False)[int(keys[1]) - (operation == "enumerate") :][:1]:
                yield replace(place, node=part, keys=(_EACH, *keys[2:]))
        elif operation == "dot_general" and place.axis and not keys:
            yield from map(place.to, _operands(node)[-2:][place.axis == -1 :][:1])
        elif operation in _KEEPS_SHAPE and not keys:
            yield from map(place.to, _operands(node))

    def _bound(self, place: _Place, name: str) -> Iterator[_Place]:
        if (binding := _reaching(name, place.span)) is None:
            return
        if binding.value is not None:
            yield place.to(binding.value)
        elif isinstance(statement := binding.statement, ast.Assign | ast.For):
            source = statement.value if isinstance(statement, ast.Assign) else statement.iter
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            each = [_EACH] if isinstance(statement, ast.For) else []
            yield place.to(source, *each, *_position_in(target, binding.target))
        elif binding.is_parameter and isinstance(statement, Function):
            parameters = [*statement.args.posonlyargs, *statement.args.args]
            for caller in self._callers(place, statement):
                assert isinstance(caller.node, ast.Call)
                given = [item.value for item in caller.node.keywords if item.arg == name]
                is_passed = any(self._function(caller.to(a)) is statement for a in caller.node.args)
                if binding.target in parameters and not is_passed:
                    is_method = any(
                        statement in n.body
                        for n in enclosing_nodes(place.span)
                        if isinstance(n, ast.ClassDef)
                    )
                    given += caller.node.args[parameters.index(binding.target) - is_method :][:1]
                # A loop or a library passes arguments on in its own order.
                given += [a for a in caller.node.args if is_array(self._value(caller.to(a)))]
                yield from (
                    replace(place, file=caller.file, node=a, caller=caller.caller) for a in given
                )

    def _callers(self, place: _Place, function: Function) -> list[_Place]:
        """The call of a function: as followed, on the stack, recorded, or the only one."""
        if place.caller is not None:
            return [place.caller]
        inside = [i for i, (_, at) in enumerate(self._stack) if function in enclosing_scopes(at)]
        spans = (
            [self._stack[inside[0] - 1][1]] if inside and inside[0] else self._recorded_calls[::-1]
        )
        calls = [(at.file, node) for at in spans for node in enclosing_nodes(at)[:1]]
        if not calls:
            named = getattr(function, "name", None)
            nodes = ast.walk(syntax_tree(place.file) or function)
            calls = [
                (place.file, n)
                for n in nodes
                if isinstance(n, ast.Call) and unaliased(n.func, place.file) == named
            ]
            calls = calls if len(calls) == 1 else []
        return [
            replace(place, file=file, node=n, keys=())
            for file, n in calls
            if isinstance(n, ast.Call)
        ]

    def _callee(self, place: _Place, node: ast.Call) -> tuple[str, Function] | None:
        """The user's function that a call runs, also through `jax.jit(f)(x)`."""
        callee = node.func
        if isinstance(callee, ast.Call) and _operation(place.to(callee)) == "jit" and callee.args:
            callee = callee.args[0]
        found = function_syntax(self._value(place.to(callee)))
        return found if found and is_user_file(found[0]) else None

    def _fields(self, place: _Place, node: ast.Call) -> Keys:
        """The fields, in order, of the named tuple or dataclass that a call builds."""
        built = self._value(place.to(node.func))
        return getattr(built, "__match_args__", ()) if isinstance(built, type) else ()

    def _function(self, place: _Place) -> ast.AST:
        """The definition of the function that an expression names; else the expression."""
        found = function_syntax(self._value(place))
        return found[1] if found else place.node

    def _indexed(self, place: _Place, node: ast.Subscript) -> Iterator[_Place]:
        """The container, or the array if the index leaves the axis whole."""
        key = self._value(place.to(node.slice), even_if_stale=True)
        owner = self._value(place.to(node.value), even_if_stale=True)
        if type(key) is str or (
            type(key) is int and (place.keys or isinstance(owner, tuple | list))
        ):
            yield place.to(node.value, key)
            return
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        values = [self._value(place.to(part), even_if_stale=True) for part in parts]
        if place.axis is None:
            return
        # For each axis of the result, the axis that it is taken from whole, or None.
        sources: list[int | None] = []
        rank = 0
        is_number = [hasattr(v, "__index__") and not getattr(v, "shape", ()) for v in values]
        spare = place.rank - sum(v is not ... for v in values) + sum(is_number)
        for part, value, drops in zip(
            [*parts, node], [*values, ...], [*is_number, False], strict=True
        ):
            if value is ...:
                sources += range(rank, rank + spare)
                rank, spare = rank + spare, 0
            else:
                sources += [] if drops else [rank if ast.unparse(part) == ":" else None]
                rank += value is not None
        if len(sources) == place.rank and (source := sources[place.axis]) is not None:
            yield replace(place, node=node.value, rank=rank, axis=source - rank)


def _operation(place: _Place) -> str | None:
    name = called_name(place.node, lambda callee: unaliased(callee, place.file))
    return "neg" if isinstance(place.node, ast.UnaryOp) else PRIMITIVE_OF.get(name or "", name)


def _operands(node: ast.AST | None, with_receiver: bool = True) -> list[ast.expr]:
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    receiver, positional, keywords = operand_nodes(node) if node else (None, [], {})
    return [*filter(None, [receiver][:with_receiver]), *positional, *keywords.values()]


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _position_in(target: ast.expr, part: ast.AST) -> list[int]:
    for index, element in enumerate(getattr(target, "elts", ())):
        if part in ast.walk(element):
            return [index, *_position_in(element, part)]
    return []


def _reaching(name: str, span: Span) -> Binding | None:
    """The last binding above a place. `+=` keeps a shape, so it does not count."""
    found = [b for b in bindings_of(name, span) if not isinstance(b.statement, ast.AugAssign)]

    def is_above(binding: Binding) -> bool:
        whole = binding.statement if isinstance(binding.statement, ast.Assign) else binding.target
        return (getattr(whole, "end_lineno", 0), getattr(whole, "end_col_offset", 0)) <= (
            span.line,
            span.column or 0,
        )

    return next(reversed([*filter(is_above, found)] or found), None)
