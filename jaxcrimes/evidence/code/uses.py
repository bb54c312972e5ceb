"""Follows a value forwards through the user's code, to find what is done with it.

It sees through variables, attributes, containers and the user's own functions, so that tidying a
program does not change the answer. `Expression.history` follows a value the other way.
"""

from __future__ import annotations

import ast
import collections
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from jaxcrimes.evidence.code.expressions import Entry, Expression
from jaxcrimes.evidence.code.scope import STATIC_FACTS, Scope, contains
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import LOOPS, statement_path
from jaxcrimes.source import (
    Function,
    Span,
    bindings_in,
    bound_names,
    enclosing_scopes,
    outer_names,
    syntax_tree,
)

# Keys and positions, from a container to the value in it. None stands for any.
Keys = tuple[object, ...]
_MOST_VISITS = 600
_MOST_CALLERS = 12
_ADDING = ("append", "appendleft", "insert", "add", "extend")


@dataclass(frozen=True)
class Use:
    """`node` is given the value, or something that was computed from it, as its `operand`.

    Attributes:
        callers: The calls that led to the function that holds `node`, innermost first.
        keys: Where in `operand` the value is.
        steps: How many computations lie between the value and `operand`.
        is_next_pass: Whether a loop has begun again on the way.
        is_handed_on: Whether `node` only passes it on: to a variable, a function or a caller.
    """

    node: ast.AST
    operand: ast.AST
    file: str
    callers: Stack = ()
    keys: Keys = ()
    steps: int = 0
    is_next_pass: bool = False
    is_handed_on: bool = False

    @property
    def span(self) -> Span:
        """That of a call, and otherwise of the operand, which is when the use happens."""
        node = self.node if isinstance(self.node, ast.Call) else self.operand
        return Span.of_node(self.file, node)  # type: ignore[arg-type]

    @property
    def called(self) -> str:
        """The name that Python or a library gives the function that `node` calls, or ""."""
        return "" if self.is_handed_on else Scope.at(self.span).api_name(self.node)

    @property
    def library(self) -> str:
        return "" if self.is_handed_on else Scope.at(self.span).library_of(self.node)

    @property
    def variable(self) -> str:
        """The name that `node` assigns the value itself to, or ""."""
        target, keys = getattr(self.node, "targets", [None])[0], self.keys
        while keys and isinstance(keys[0], int) and keys[0] < len(getattr(target, "elts", ())):
            target, keys = target.elts[keys[0]], keys[1:]
        return "" if keys else getattr(target, "id", "")

    @property
    def operator(self) -> type | None:
        """Such as `ast.Add`, if `node` is arithmetic or a comparison."""
        operator = self.node.ops[0] if isinstance(self.node, ast.Compare) else None
        return type(found) if (found := getattr(self.node, "op", operator)) else None


@functools.lru_cache(maxsize=512)
def uses_of(stack: Stack, keys: Keys = (), until: Callable[[Use], bool] | None = None) -> list[Use]:
    """Each use of what is computed at `stack[0]`, or of its part at `keys`, the nearest first.

    It is followed out of a function only to the callers in `stack`. `until` says of a use that
    nothing of the value comes out of it.
    """
    start = next(iter(statement_path(stack[0])), None) if stack else None
    if start is None:
        return []
    pending = collections.deque([Use(start, start, stack[0].file, stack[1:], keys)])
    found, seen = [], set[object]()
    while pending and len(seen) < _MOST_VISITS:
        at = pending.popleft()
        identity = at.node, at.callers, at.keys, at.is_next_pass
        if identity in seen or len(at.keys) > 4:
            continue
        seen.add(identity)
        use, onward = _step(at)
        found += [use] if use else []
        if not (use and until and until(use)):
            for each in onward:
                (pending.append if each.steps > at.steps else pending.appendleft)(each)
    return found


def calls_reached(stack: Stack, most_steps: int) -> set[str]:
    """The names of the library functions that the value goes into, within so many computations."""
    return {use.called for use in uses_of(stack) if use.steps <= most_steps}


def is_run_by(loop: ast.AST | None, use: Use) -> bool:
    """Whether a loop in the first function runs the use, itself or through a call."""
    return any(contains(loop, n) for n in statement_path((use.span, *use.callers)[-1])[:1])


def _step(at: Use) -> tuple[Use | None, list[Use]]:
    """What is done with the value that `at.node` has, and the expressions that have it next."""
    node, keys = at.node, at.keys
    if isinstance(node, ast.AugAssign):
        return None, _stored(node.target, node, replace(at, keys=()))
    parent = _parent(at.file, node)
    if parent and (isinstance(parent, ast.keyword) or _is_method(parent, at.file)):
        node, parent = parent, _parent(at.file, parent)
    if parent is None:
        return None, []
    use = replace(at, node=parent, operand=at.node)

    def holder(*keys: object) -> list[Use]:
        return [replace(use, keys=keys)]

    match parent:
        case ast.Expr():
            return None, []
        case ast.Attribute(attr=name) if name in STATIC_FACTS:
            return None, []
        case ast.Starred():
            return None, holder(*keys[1:])
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            is_plain = not any(isinstance(part, ast.Starred) for part in parts)
            return None, holder(parts.index(node) if is_plain else None, *keys)  # type: ignore[arg-type]
        case ast.Dict(keys=names, values=parts) if node in parts:
            return None, holder(_key(names[parts.index(node)]), *keys)  # type: ignore[arg-type]
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() | ast.Set():
            return None, holder(None, *keys)
        case ast.IfExp(test=test) if node is not test:
            return None, holder(*keys)
        case ast.Subscript(value=owner, slice=index, ctx=ast.Load()) if node is owner and keys:
            is_other = None not in (keys[0], _key(index)) and keys[0] != _key(index)
            inner = (None, *keys[1:]) if isinstance(index, ast.Slice) else keys[1:]
            return None, [] if is_other else holder(*inner)
        case ast.For(iter=source) | ast.comprehension(iter=source) if node is source:
            return None, _stored(parent.target, parent, replace(use, keys=keys[1:]))
        case ast.Assign(targets=targets):
            is_kept = any(_outlives(target, at.file) for target in targets)
            reads = [read for target in targets for read in _stored(target, parent, use)]
            return replace(use, is_handed_on=not is_kept), reads
        case ast.AnnAssign(target=target) | ast.NamedExpr(target=target):
            return None, [*_stored(target, parent, use), *holder(*keys)]
        case ast.Return() | ast.Lambda() | ast.Yield():
            return replace(use, is_handed_on=True), _returned(use)
        case ast.Call() if node is not parent.func and (onward := _passed(use)) is not None:
            return replace(use, is_handed_on=True), onward
    # Taking a part of it computes nothing.
    steps = use.steps + (not isinstance(parent, ast.Subscript) or node is parent.slice)
    has_value = isinstance(parent, ast.expr | ast.AugAssign)
    return use, [replace(use, keys=(), steps=steps)] if has_value else []


def _passed(use: Use) -> list[Use] | None:
    """Where it is after a call of the user's own function, or of a list's `append`; else None."""
    call = use.node
    assert isinstance(call, ast.Call)
    if (entered := _entered(call, use.file)) and len(use.callers) < _MOST_CALLERS:
        file, entry = entered
        for name, given in entry.arguments.items():
            if given.node is use.operand and name.isidentifier():
                inside = replace(use, file=file, callers=(use.span, *use.callers))
                return list(_reads(name, entry.function, None, inside))
    match call.func:
        case ast.Attribute(ast.Name() | ast.Attribute() as owner, method) if method in _ADDING:
            if Scope.at(use.span).library_of(call) in ("", "builtins", "collections"):
                keys = (None, *use.keys[method == "extend" :])
                return _stored(owner, call, replace(use, keys=keys))
    return None


def _returned(use: Use) -> list[Use]:
    caller = next(iter(statement_path(use.callers[0])), None) if use.callers else None
    if caller is None:
        return []
    outside = replace(use, node=caller, file=use.callers[0].file, callers=use.callers[1:])
    if isinstance(caller, ast.FunctionDef):  # The function stands for what it returns.
        return _stored(ast.Name(caller.name), caller, replace(outside, keys=()))
    is_direct = isinstance(use.node, ast.Return | ast.Lambda) and _entered(caller, outside.file)
    return [outside if is_direct else replace(outside, keys=())]


@functools.lru_cache(maxsize=1024)
def _entered(call: ast.AST, file: str) -> tuple[str, Entry] | None:
    """The user's function that a call runs, and its file, if the call gives what that returns."""
    if not isinstance(call, ast.Call) or (entered := Expression(call, file).enter()) is None:
        return None
    inside, target = entered
    is_same = all(layer.wrapping in ("jit", "partial") for layer in target.layers)
    is_plain = is_same and not isinstance(target.function, type)
    return (inside.file, inside.entries[-1]) if is_plain else None


def _stored(target: ast.expr, statement: ast.AST, at: Use) -> list[Use]:
    """The later reads of what `statement` puts in `target`."""
    match target:
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            position = at.keys[0] if at.keys else None
            is_plain = not any(isinstance(part, ast.Starred) for part in parts)
            chosen = parts[position:][:1] if is_plain and isinstance(position, int) else parts
            inner = replace(at, keys=at.keys[1:])
            return [use for part in chosen for use in _stored(part, statement, inner)]
        case ast.Starred(value=owner) | ast.Subscript(value=owner):
            key = _key(target.slice) if isinstance(target, ast.Subscript) else None
            return _stored(owner, statement, replace(at, keys=(key, *at.keys)))
        case ast.Attribute(attr=name):
            reads = _named(syntax_tree(at.file), name)
            return [replace(at, node=n, callers=()) for n in reads if isinstance(n, ast.Attribute)]
        case ast.Name(id=name):
            scope = next(n for n in _ancestors(at.file, statement) if _is_scope(n))
            if isinstance(scope, Function) and name not in bound_names(scope, True) - outer_names(
                scope
            ):
                # It outlives this call, so any line that can see it may read it.
                tree = syntax_tree(at.file)
                reads = [node for node in _named(tree, name) if isinstance(node, ast.Name)]
                return [replace(at, node=node, callers=()) for node in reads]
            return list(_reads(name, scope, statement, at))
    return []


def _reads(name: str, scope: ast.AST, statement: ast.AST | None, at: Use) -> Iterator[Use]:
    """Those of a variable that can see what `statement` put in it; with none, a parameter's."""
    around = list(_ancestors(at.file, statement)) if statement else [scope]
    around = around[: around.index(scope) + 1]
    is_header = isinstance(statement, ast.For | ast.comprehension)
    since = _end(statement.iter if is_header else statement) if statement else (0, 0)  # type: ignore[attr-defined]
    replacements = [
        _end(binding.statement)
        for binding in bindings_in(scope)
        if binding.name == name
        and isinstance(binding.statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
        and _parent(at.file, binding.statement) in around
    ]
    last = min((end for end in replacements if end > since), default=(10**9, 0))
    loop = next((node for node in around if isinstance(node, LOOPS)), None)
    for read in (node for node in _named(scope, name) if isinstance(node, ast.Name)):
        outward = list(_ancestors(at.file, read))
        functions = [n for n in outward[: outward.index(scope)] if isinstance(n, Function)]
        if any(name in bound_names(each) - outer_names(each) for each in functions):
            continue
        is_later = since < _end(read) <= last or isinstance(statement, ast.comprehension)
        if functions and (is_later or _may_run_later(functions[-1], scope, since, loop)):
            spans = tuple(Span.of_node(at.file, each) for each in functions)
            yield replace(at, node=read, callers=(*spans, *at.callers))
        elif is_later:
            yield replace(at, node=read)
        elif loop and loop in outward and last > _end(loop) and not is_header:
            is_replaced_first = any(_start(loop) < end < _end(read) for end in replacements)
            yield from [] if is_replaced_first else [replace(at, node=read, is_next_pass=True)]


def _may_run_later(
    function: Function, scope: ast.AST, since: tuple[int, int], loop: ast.AST | None
) -> bool:
    """For a function that was defined earlier, and reads the variable when it is called."""
    mentions = _named(scope, getattr(function, "name", ""))
    is_local = isinstance(scope, Function)
    return not is_local or any(_end(node) > since or contains(loop, node) for node in mentions)


def _outlives(target: ast.expr, file: str) -> bool:
    """Whether it is an attribute, an item or an outer variable, which other code may read."""
    scope = enclosing_scopes(Span.of_node(file, target))[0]
    stores = (node for node in ast.walk(target) if isinstance(getattr(node, "ctx", 0), ast.Store))
    return any(
        isinstance(node, ast.Attribute | ast.Subscript)
        or getattr(node, "id", None) in outer_names(scope)
        for node in stores
    )


@functools.lru_cache(maxsize=1024)
def _named(scope: ast.AST | None, name: str) -> list[ast.Name | ast.Attribute]:
    """The variables and attributes of that name that are read. `x += 1` reads its `x`."""
    nodes = list(ast.walk(scope)) if scope else []
    augmented = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    return [
        node
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute)
        and (node.id if isinstance(node, ast.Name) else node.attr) == name
        and (isinstance(node.ctx, ast.Load) or node in augmented)
    ]


@functools.lru_cache(maxsize=32)
def _parents(tree: ast.AST | None) -> dict[ast.AST, ast.AST]:
    nodes = ast.walk(tree) if tree else ()
    return {child: node for node in nodes for child in ast.iter_child_nodes(node)}


def _parent(file: str, node: ast.AST) -> ast.AST | None:
    return _parents(syntax_tree(file)).get(node)


def _ancestors(file: str, node: ast.AST) -> Iterator[ast.AST]:
    parents = _parents(syntax_tree(file))
    while node in parents:
        yield (node := parents[node])


def _is_scope(node: ast.AST) -> bool:
    return isinstance(node, Function | ast.Module)


def _is_method(node: ast.AST | None, file: str) -> bool:
    return isinstance(node, ast.Attribute) and getattr(_parent(file, node), "func", None) is node


def _key(index: ast.expr | None) -> object:
    return index.value if isinstance(index, ast.Constant) else None


def _start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
