"""An expression in the user's code: its value, and the expressions that the value came from."""

from __future__ import annotations

import ast
import collections
import functools
import inspect
import types
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jaxcrimes.evidence.code.containers import EACH, Path, display_value, parts_at, position_in
from jaxcrimes.evidence.code.frames import Frames, function_around, loops_around
from jaxcrimes.evidence.code.functions import (
    GRADIENTS,
    JACOBIANS,
    Signature,
    innermost_function,
    is_method,
    is_users_object,
    method_of,
    wrapper_name,
)
from jaxcrimes.evidence.code.scope import (
    Scope,
    is_users,
    method_name,
    remember_globals,
)
from jaxcrimes.source import (
    UNKNOWN,
    Binding,
    Function,
    Origin,
    Span,
    attribute_stores,
    bindings_in,
    bindings_of,
    bound_names,
    enclosing_nodes,
    enclosing_scopes,
    frame_span,
    function_syntax,
    latest_binding,
    only_call,
    own_nodes,
    peek_locals,
    results_of,
    text_of,
)

# An expression, and the path to the part of its value that is meant.
Source = tuple["Expression", Path]
_MOST_STEPS, _MOST_LAYERS = 48, 8
_COMPREHENSIONS = ("comp>", "<genexpr>")


@dataclass(kw_only=True)
class Target(Signature):
    """What an expression runs when it is called.

    Attributes:
        layers: The calls of `partial` and of transformations around it, outermost first.
        owner: The object of a method.
        closure: The calls within which it was defined.
    """

    layers: list[Expression] = field(default_factory=list)
    owner: Expression | None = None
    closure: tuple[Entry, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A call of one of the user's functions, and the code that gave each parameter its value."""

    call: Expression
    function: Function
    arguments: dict[str, Expression]


@dataclass(frozen=True)
class Expression:
    """`node` in `file`, read with the variables of those `frames` that are around it.

    In a function that has returned, `entries` are the calls through which it was reached.
    """

    node: ast.expr
    file: str
    frames: Frames = ()
    entries: tuple[Entry, ...] = field(default=(), compare=False)
    # The code that is being looked into, which must not be asked about again.
    pending: tuple[ast.expr, ...] = field(default=(), compare=False)

    @classmethod
    def running(cls, frames: Frames) -> Expression | None:
        """What the last of the frames is evaluating."""
        node = next(iter(enclosing_nodes(frames[-1][1])), None) if frames else None
        return cls(node, frames[-1][1].file, frames) if isinstance(node, ast.expr) else None

    @property
    def span(self) -> Span:
        return Span.of_node(self.file, self.node)

    @property
    def text(self) -> str:
        text = text_of(self.node).replace("`", "'")
        return text if '"' in text else text.replace("'", '"')

    def beside(self, node: ast.expr, file: str | None = None) -> Expression:
        return replace(self, node=node, file=file or self.file)

    def origin(self, note: str) -> Origin:
        return Origin(self.file, self.node.lineno, note)

    @functools.cached_property
    def scope(self) -> Scope:
        variables = [self._loop_variables()]
        for function in enclosing_scopes(self.span)[:-1]:
            entry, at = self._entry_of(function), self._frame_running(function)
            if entry is None and at is not None:
                variables.append(peek_locals(self.frames[at][0]))
                continue
            inherited = collections.ChainMap(*variables)
            own = {b.name for b in bindings_in(function) if b.is_parameter}
            values = {name: inherited.get(name, UNKNOWN) for name in own}
            variables.append(values | (_unchanged_arguments(entry) if entry else {}))
        for frame, _ in self.frames:
            remember_globals(frame)
        return Scope.at(self.span, *variables)

    def _loop_variables(self) -> dict[str, Any]:
        """Those of the comprehensions around it.

        From Python 3.12 a comprehension has no frame, and its variables get their outer values
        back when an error leaves it.
        """
        loops = loops_around(self.span)
        names = {name for loop in loops for name in bound_names(ast.Expr(loop.target))}
        found = dict.fromkeys(names, UNKNOWN)
        for frame, span in self.frames if names else ():
            is_in_loop = frame.f_code.co_name.endswith(_COMPREHENSIONS) or frame_span(frame) == span
            if is_in_loop and loops[-1] in loops_around(span):
                found |= {k: v for k, v in peek_locals(frame).items() if k in names}
        return found

    @property
    def value(self) -> Any:
        """As `Scope.value_of`, and a list, set or dict display too, whose items may be UNKNOWN."""
        return display_value(self.node, self.scope)

    @property
    def is_stale(self) -> bool:
        """Whether a name in it has been bound again since, so that `value` is not what it gave."""
        now = [span for _, span in reversed(self.frames)]
        names = (part.id for part in ast.walk(self.node) if isinstance(part, ast.Name))
        return any(self._binding(name) != self._binding(name, places=now) for name in names)

    def history(self, path: Sequence[object] = ()) -> list[Expression]:
        """This expression, then each that gave it its value, or the part of its value at `path`.

        It never runs code, and stops where the value may have come from several places.
        """
        found = self._history(tuple(path))
        while EACH in found[-1][1] and len(found) > 1:  # A loop's item is not what it loops over.
            found.pop()
        return [expression for expression, _ in found]

    def made(self, path: Sequence[object] = ()) -> Expression:
        """The earliest expression that is known to have made the value, or its part at `path`."""
        return self.history(path)[-1]

    def part(self, path: Sequence[object]) -> Expression:
        """The nearest expression that gives just the part at `path`, or else itself."""
        return next((each for each, rest in self._history(tuple(path)) if not rest), self)

    def known(self) -> Expression:
        """The nearest expression in its history whose value can be read, or else itself."""
        if self.value is not UNKNOWN:
            return self
        whole = (each for each, path in self._history(()) if not path)
        return next((e for e in whole if e.value is not UNKNOWN and not e.is_stale), self)

    def _history(self, path: Path) -> list[Source]:
        found = [(self, path)]
        while len(found) < _MOST_STEPS and len(earlier := found[-1][0].sources(found[-1][1])) == 1:
            if earlier[0] in found and not earlier[0][0].entries:
                break
            found += earlier
        return found

    def sources(self, path: Path = ()) -> list[Source]:
        """One step back: each place from which the value, or its part at `path`, may have come."""
        if parts := parts_at(self.node, path, self.scope):
            return [(self.beside(part), rest) for part, rest in parts]
        match self.node:
            case ast.NamedExpr(value=value):
                return [(self.beside(value), path)]
            case ast.IfExp(body=one, orelse=other):
                return [(self.beside(one), path), (self.beside(other), path)]
            case ast.Call():
                return self._returned(path)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._stored_in(path) or self._bound(path) or self._container(path)
        return []

    # Variables, attributes and items

    @property
    def binding(self) -> Binding | None:
        """What last gave this name, attribute or item its value."""
        code = ast.unparse(self.node)
        if not isinstance(self.node, ast.Attribute | ast.Subscript):
            return self._binding(code)
        found = self._binding(code, ast.unparse(self.node.value))  # A new object has new parts.
        return found if found and found.name == code else None

    def _binding(self, *names: str, places: Sequence[Span] = ()) -> Binding | None:
        """The latest of any of the names.

        A variable of an outer scope is read as it was when that scope made its call.
        """
        found = [each for name in names for each in bindings_of(name, self.span)]
        if not found:
            return None
        found.sort(key=lambda each: getattr(each.target, "lineno", 0))
        calls = [entry.call.span for entry in self.entries]
        for place in places or [self.span, *calls[::-1], *(s for _, s in self.frames[::-1])]:
            if found[0] in bindings_in(function_around(place) or enclosing_scopes(place)[-1]):
                return latest_binding(found, place)
        return latest_binding(found, self.span)

    def _stored_in(self, path: Path) -> list[Source]:
        """`box[key] = ...`, `box.name = ...` or `box.append(...)`, for the part that is sought."""
        if not path:
            return []
        key, rest, code = path[0], path[1:], ast.unparse(self.node)
        latest = self._binding(f"{code}[{key!r}]", f"{code}.{key}", code)
        if latest is None or latest.value is None:
            return []
        made = self.beside(latest.value)
        if latest.name != code:
            return [(made, rest)]
        if not isinstance(made.node, ast.List) or isinstance(key, str):
            return []
        if isinstance(key, int) and 0 <= key < len(made.node.elts):
            return []
        appended = [
            (self.beside(call.args[0]), rest)
            for call in ast.walk(enclosing_scopes(made.span)[0])
            if isinstance(call, ast.Call) and call.args and method_name(call) == "append"
            if ast.unparse(call.func) == f"{code}.append"
        ]
        return [*appended, (made, path)] if made.node.elts else appended

    def _bound(self, path: Path) -> list[Source]:
        for loop in loops_around(self.span):
            for each in bindings_in(ast.Expr(loop.target)):
                if each.name == getattr(self.node, "id", None):
                    return self._unpacked(loop.iter, (EACH,), loop.target, each, path)
        if (binding := self.binding) is None:
            return []
        if binding.value:
            return [(self.beside(binding.value), path)]
        match binding.statement:
            case ast.Assign(targets=[target, *_], value=value):
                return self._unpacked(value, (), target, binding, path)
            case ast.For(target=target, iter=items):
                return self._unpacked(items, (EACH,), target, binding, path)
            case function if binding.is_parameter and isinstance(function, Function):
                return self._passed_as(binding.name, function, path)
        return []

    def _unpacked(
        self, value: ast.expr, start: Path, target: ast.expr, binding: Binding, path: Path
    ) -> list[Source]:
        within = position_in(target, binding.target)
        return [] if within is None else [(self.beside(value), (*start, *within, *path))]

    def _container(self, path: Path) -> list[Source]:
        match self.node:
            case ast.Attribute(owner, name) if not inspect.ismodule(self.beside(owner).value):
                holder = replace(self, node=owner, pending=(*self.pending, owner))
                if (store := self._store_in_class(holder.value, name)) is None:
                    return [(self.beside(owner), (name, *path))]
                built = None if owner in self.pending else holder.made().enter()
                return [((built[0] if built else self).beside(store, self.file), path)]
            case ast.Subscript(owner, index) if type(key := self.beside(index).value) in (str, int):
                return [(self.beside(owner), (key, *path))]
        return []

    def _store_in_class(self, owner: object, name: str) -> ast.expr | None:
        """What another method of the object's class assigns, as in `self.step = ...`."""
        nodes: Sequence[ast.AST] = enclosing_nodes(self.span) if owner is UNKNOWN else []
        if owner is not UNKNOWN and is_users(type(owner)):
            names = {base.__name__ for base in type(owner).__mro__}
            everything = ast.walk(enclosing_scopes(self.span)[-1])
            nodes = [node for node in everything if getattr(node, "name", "") in names]
        classes = (node for node in nodes if isinstance(node, ast.ClassDef))
        return next((value for each in classes for value in attribute_stores(each, name)), None)

    # Calls

    def target(self) -> Target:
        """What calling this expression runs."""
        found, inner = Target(), self
        while len(found.layers) < _MOST_LAYERS and (made := inner.made()).wrapping:
            found.layers.append(made)
            inner = made.written_arguments()[0][0] or made
        definition = getattr(made.binding, "target", made.node)
        if isinstance(definition, Function):
            found.syntax, found.closure = (made.file, definition), made.entries
        bound = sum(len(layer._partial_arguments()) for layer in found.layers)
        if self.value is not UNKNOWN:  # The objects know of every partial; the syntax may not.
            inner, bound = self, 0
        inner = inner.known()
        value, owner = inner.value, None
        if isinstance(node := inner.node, ast.Attribute):
            holder = inner.beside(node.value)
            if value is UNKNOWN and isinstance(new := holder.made().node, ast.Call):
                value = method_of(inner.beside(new.func).value, node.attr) or UNKNOWN
                owner = None if value is UNKNOWN else holder
            elif is_method(node, inner.scope):
                owner, bound = holder, bound - isinstance(value, types.MethodType)
        if owner is None and is_users_object(value):
            owner, bound = inner, bound - 1
        found.function, filled = innermost_function(value)
        found.owner = owner if inner is self else None
        found.bound = bound + filled + (owner is not found.owner)
        if is_users(found.function):
            found.syntax = function_syntax(found.function) or found.syntax
        return found

    @property
    def wrapping(self) -> str:
        """For a call that wraps a function, `partial` or the transformation's name; else ""."""
        if isinstance(node := self.node, ast.Call) and node.args:
            return wrapper_name(self.beside(node.func).value)
        return ""

    def written_arguments(self) -> tuple[list[Expression | None], dict[str, Expression]]:
        """A call's arguments, `*` and `**` spelled out. None is a `*values` of unknown length."""
        assert isinstance(self.node, ast.Call)

        def item(whole: ast.expr, key: int | str) -> Expression:
            part = ast.Subscript(whole, ast.Constant(key), ast.Load())
            return self.beside(ast.fix_missing_locations(ast.copy_location(part, whole)))

        positional: list[Expression | None] = []
        for part in self.node.args:
            if not isinstance(part, ast.Starred):
                positional.append(self.beside(part))
            elif issubclass(type(values := self.beside(part.value).value), tuple | list):
                positional += [item(part.value, at) for at in range(len(values))]
            else:
                positional.append(None)
        keywords = {}
        for keyword in self.node.keywords:
            if keyword.arg:
                keywords[keyword.arg] = self.beside(keyword.value)
            elif type(values := self.beside(keyword.value).value) is dict:
                keywords |= {name: item(keyword.value, name) for name in values}
        return positional, keywords

    def _partial_arguments(self) -> list[Expression | None]:
        return self.written_arguments()[0][1:] if self.wrapping == "partial" else []

    def enter(self) -> tuple[Expression, Target] | None:
        """For a call of the user's function or class, a place inside it that knows of this call."""
        if not isinstance(node := self.node, ast.Call) or node in self.pending:
            return None
        target = replace(self, node=node.func, pending=(*self.pending, node)).target()
        if is_users(start := method_of(target.function, "__init__")):
            target = replace(target, syntax=function_syntax(start), bound=target.bound + 1)
        if target.syntax is None:
            return None
        positional, arguments = self.written_arguments()
        earlier = [each for layer in target.layers[::-1] for each in layer._partial_arguments()]
        given = [*earlier, *filter(None, [target.owner]), *positional]
        for at, each in enumerate(given, -len(earlier)):
            if each is None:
                break
            arguments[target.parameter_at(at)] = each
        for layer in target.layers:
            if layer.wrapping == "partial":
                arguments = layer.written_arguments()[1] | arguments
        file, function = target.syntax
        entries = (*self.entries, *target.closure, Entry(self, function, arguments))
        return replace(self, file=file, entries=entries), target

    def _returned(self, path: Path) -> list[Source]:
        if (entered := self.enter()) is None:
            return []
        inside, target = entered
        function = inside.entries[-1].function
        parts = (n for each in getattr(function, "decorator_list", ()) for n in ast.walk(each))
        wrappers = {wrapper_name(inside.beside(n).value) for n in parts if isinstance(n, ast.expr)}
        wrappers |= {layer.wrapping for layer in target.layers}
        is_recursion = any(function is each.function for each in self.entries[:-_MOST_LAYERS])
        if is_recursion or not wrappers.isdisjoint(GRADIENTS + JACOBIANS):
            return []
        if isinstance(target.function, type):
            stores = attribute_stores(function, path[0]) if path else []
            return [(inside.beside(value), path[1:]) for value in stores[-1:]]
        if yields := [node for node in own_nodes(function) if isinstance(node, ast.Yield)]:
            return [(inside.beside(each.value), path[1:]) for each in yields if each.value and path]
        return [(inside.beside(result), path) for result in results_of(function)]

    def caller_of(self, function: Function) -> Expression | None:
        """The call that led to a function around this expression, perhaps through a library.

        It is the one that was followed, or the one on the stack, or the function's only use.
        """
        if entry := self._entry_of(function):
            return entry.call
        if (at := self._frame_running(function)) is not None:
            while at and self.frames[at][0].f_code.co_name.endswith(_COMPREHENSIONS):
                at -= 1
            call = Expression.running(self.frames[:at])
            return replace(call, pending=self.pending) if call else None
        use = only_call(function, self.span)
        return self.beside(use) if use else None

    def _passed_as(self, name: str, function: Function, path: Path) -> list[Source]:
        entry = self._entry_of(function)
        if entry is None and (call := self.caller_of(function)) and (entered := call.enter()):
            entry = entered[0]._entry_of(function)
        if path and name == getattr(function.args.vararg, "arg", None):
            name, path = f"{name}[{path[0]}]", path[1:]
        elif path and name == getattr(function.args.kwarg, "arg", None):
            name, path = str(path[0]), path[1:]
        return [(entry.arguments[name], path)] if entry and name in entry.arguments else []

    def _entry_of(self, function: ast.AST) -> Entry | None:
        return next((each for each in reversed(self.entries) if each.function is function), None)

    def _frame_running(self, function: ast.AST) -> int | None:
        for at in reversed(range(len(self.frames))):
            span = self.frames[at][1]
            if span.file == self.file and function_around(span) is function:
                return at
        return None


def _unchanged_arguments(entry: Entry) -> dict[str, object]:
    """The values of the parameters that the function does not bind again."""
    values = {name: UNKNOWN if e.is_stale else e.value for name, e in entry.arguments.items()}
    if rest := entry.function.args.vararg:
        values[rest.arg] = tuple(v for name, v in values.items() if name.startswith(f"{rest.arg}["))
    counts = collections.Counter(each.name for each in bindings_in(entry.function))
    return {name: value for name, value in values.items() if counts[name] == 1}
