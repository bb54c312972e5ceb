"""An expression in the user's code: its value, and the expressions that the value came from."""

from __future__ import annotations

import ast
import collections
import dataclasses
import functools
import linecache
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

from jaxcrimes.evidence.code.scope import (
    Scope,
    contains,
    is_users,
    known_files,
    remember_globals,
    unwrapped,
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
    frame_span,
    function_syntax,
    is_user_file,
    peek_locals,
    returned_expression,
    syntax_tree,
    text_of,
    user_frames,
)

# The user's frames, outermost first, each with what it was running.
Frames = tuple[tuple[FrameType, Span], ...]
# Dict keys, positions and attribute names, from a tree's root to one of its parts.
Path = tuple[object, ...]
_MOST_STEPS = 12


def frames_of(error: BaseException) -> Frames:
    return tuple(user_frames(error.__traceback__))


def live_frames() -> Frames:
    found, frame = [], sys._getframe(1)
    while frame is not None:
        if is_user_file(frame.f_code.co_filename):
            found.append((frame, frame_span(frame)))
        frame = frame.f_back  # type: ignore[assignment]
    return tuple(reversed(found))


@dataclass(frozen=True)
class Expression:
    """`node` in `file`, read with the variables of those `frames` that are around it."""

    node: ast.expr
    file: str
    frames: Frames = ()

    @property
    def span(self) -> Span:
        return Span.of_node(self.file, self.node)

    @property
    def text(self) -> str:
        text = text_of(self.node).replace("`", "'")
        return text if '"' in text else text.replace("'", '"')

    def beside(self, node: ast.expr, file: str | None = None) -> Expression:
        return Expression(node, file or self.file, self.frames)

    def origin(self, note: str) -> Origin:
        return Origin(self.file, self.node.lineno, note)

    @functools.cached_property
    def scope(self) -> Scope:
        variables = []
        for function in enclosing_scopes(self.span)[:-1]:
            at = self._frame_running(function)
            if at is not None:
                variables.append(peek_locals(self.frames[at][0]))
            else:
                inherited = collections.ChainMap(*variables)
                own = {b.name for b in bindings_in(function) if b.is_parameter}
                variables.append({name: inherited.get(name, UNKNOWN) for name in own})
        for frame, _ in self.frames:
            remember_globals(frame)
        return Scope.at(self.span, *variables)

    @property
    def value(self) -> Any:
        """As `Scope.value_of`, and a list, set or dict display too, whose items may be UNKNOWN."""
        return _value(self.node, self.scope)

    def history(self, path: Sequence[object] = ()) -> list[Expression]:
        """This expression, then each that gave it its value, or the part of its value at `path`.

        It follows assignments, attributes, arguments, what the user's functions return, and
        displays and constructors. It never runs code, so it may stop short.
        """
        found, rest = [self], tuple(path)
        while len(found) < _MOST_STEPS and (step := found[-1]._step_back(rest)):
            earlier, rest = step
            if any(earlier.node is each.node for each in found):
                break
            found.append(earlier)
        return found

    def made(self, path: Sequence[object] = ()) -> Expression:
        """The earliest expression that is known to have made the value, or its part at `path`."""
        return self.history(path)[-1]

    def _step_back(self, path: Path) -> tuple[Expression, Path] | None:
        node = self.node
        if path and (part := _part(node, path[0], self.scope)):
            return self.beside(part), path[1:]
        if isinstance(node, ast.Call):
            function = unwrapped(self.scope.value_of(node.func))
            if is_users(function) and (syntax := function_syntax(function)):
                returned = returned_expression(syntax[1])
                return (self.beside(returned, syntax[0]), path) if returned else None
        if isinstance(node, ast.Name):
            stored = f"{node.id}[{path[0]!r}]" if path else ""
            if (binding := self._latest(stored)) and binding.value:
                return self.beside(binding.value), path[1:]
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return None
        if binding := self._latest(ast.unparse(node)) or self._attribute_store():
            return self._bound_by(binding, path)
        if isinstance(node, ast.Attribute):
            is_object = not isinstance(self.scope.value_of(node.value), type(sys))
            return (self.beside(node.value), (node.attr, *path)) if is_object else None
        if isinstance(node, ast.Subscript) and type(key := _value(node.slice, self.scope)) in (
            str,
            int,
        ):
            return self.beside(node.value), (key, *path)
        return None

    def _latest(self, name: str) -> Binding | None:
        """The last binding above this line, or failing that the first below it."""
        found = bindings_of(name, self.span) if name else []
        sources = ((b, b.value or getattr(b.statement, "value", None)) for b in found)
        found = [b for b, source in sources if not contains(source, self.node)]
        above = [b for b in found if getattr(b.target, "lineno", 0) <= self.node.lineno]
        return above[-1] if above else next(iter(found), None)

    def _attribute_store(self) -> Binding | None:
        """`self.step = ...` in another method of the class of the object whose `step` is read."""
        if not isinstance(node := self.node, ast.Attribute):
            return None
        owner = type(self.scope.value_of(node.value))
        classes = [n for n in enclosing_nodes(self.span) if isinstance(n, ast.ClassDef)]
        if is_users(owner):
            names = {base.__name__ for base in owner.__mro__}
            everything = ast.walk(syntax_tree(self.file) or node)
            classes = [n for n in everything if isinstance(n, ast.ClassDef) and n.name in names]
        elif self.scope.value_of(node.value) is not UNKNOWN:
            return None
        stores = (
            binding
            for each in classes
            for binding in bindings_in(each, nested=True)
            if isinstance(binding.target, ast.Attribute) and binding.target.attr == node.attr
        )
        return next(stores, None)

    def _bound_by(self, binding: Binding, path: Path) -> tuple[Expression, Path] | None:
        if binding.value:
            return self.beside(binding.value), path
        if binding.is_parameter:
            return self._passed_as(binding, path)
        match binding.statement:
            case ast.Assign(targets=[ast.Tuple(elts=parts)], value=value) if (
                binding.target in parts
            ):
                return self.beside(value), (parts.index(binding.target), *path)  # type: ignore[arg-type]
        return None

    def _passed_as(self, binding: Binding, path: Path) -> tuple[Expression, Path] | None:
        from jaxcrimes.evidence.code.arguments import UserCall  # It imports this module.

        at = self._frame_running(binding.statement)
        call = UserCall.in_frames(self.frames[:at]) if at else None
        if call is None or call.syntax is None or call.syntax[1] is not binding.statement:
            return None
        name = binding.name
        if path and binding.target is call.syntax[1].args.vararg:
            name, path = f"{name}[{path[0]}]", path[1:]
        given = call.argument(name)
        return (given.expression, path) if given and given.expression else None

    def _frame_running(self, function: ast.AST) -> int | None:
        for at in reversed(range(len(self.frames))):
            span = self.frames[at][1]
            if span.file == self.file and function_around(span) is function:
                return at
        return None


def program_nodes(frames: Frames, *words: str) -> Iterator[tuple[str, ast.AST]]:
    """The syntax of those of the frames' files and the user's modules that hold one of `words`."""
    for file in dict.fromkeys([*(span.file for _, span in reversed(frames)), *known_files()]):
        if any(word in line for line in linecache.getlines(file) for word in words):
            yield from ((file, node) for node in ast.walk(syntax_tree(file) or ast.Pass()))


def function_around(span: Span) -> Function | None:
    """The function whose body holds the span. Its decorators run outside it."""
    for function in enclosing_scopes(span)[:-1]:
        if isinstance(function, ast.Lambda) or span.line >= function.body[0].lineno:
            return function  # type: ignore[return-value]
    return None


def _value(node: ast.expr, scope: Scope) -> Any:
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            if not any(isinstance(part, ast.Starred) for part in parts):
                items = [_value(part, scope) for part in parts]
                return items if isinstance(node, ast.List) else tuple(items)
        case ast.Set(elts=parts) if all(isinstance(part, ast.Constant) for part in parts):
            return {_value(part, scope) for part in parts}
        case ast.Dict(keys=keys, values=parts):
            names = [scope.value_of(key) for key in keys]
            if all(type(name) in (str, int) for name in names):
                return dict(zip(names, (_value(part, scope) for part in parts), strict=True))
    return scope.value_of(node)


def _part(node: ast.expr, key: object, scope: Scope) -> ast.expr | None:
    """What a display or a constructor puts at one key, position or field."""
    match node:
        case ast.Dict(keys=keys, values=parts):
            names = (scope.value_of(name) for name in keys)
            pairs = zip(names, parts, strict=True)
            return next((v for k, v in pairs if type(k) is type(key) and k == key), None)
        case ast.Tuple(elts=parts) | ast.List(elts=parts) if isinstance(key, int):
            is_plain = not any(isinstance(part, ast.Starred) for part in parts)
            return parts[key] if is_plain and key < len(parts) else None
        case ast.Call(func=function, args=parts, keywords=keywords):
            if isinstance(kind := scope.value_of(function), type):
                is_record = dataclasses.is_dataclass(kind)
                fields = vars(kind).get("__dataclass_fields__" if is_record else "_fields", ())
                given = dict(zip(fields, parts, strict=False))
                return (given | {each.arg: each.value for each in keywords}).get(key)
    return None
