"""Finds the two readings of a clock around a call, and the code between them that could wait."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

import jax

from jaxcrimes.evidence.code.expressions import Expression, function_around
from jaxcrimes.evidence.code.scope import STATIC_FACTS, Scope, contains, is_users, unwrapped
from jaxcrimes.evidence.code.syntax import LOOPS, loop_around, names_in, statement_path
from jaxcrimes.evidence.code.wrappers import callee_of
from jaxcrimes.source import (
    UNKNOWN,
    Span,
    bindings_in,
    bound_names,
    defined_as,
    enclosing_nodes,
    function_syntax,
    own_nodes,
    syntax_tree,
)

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "now", "utcnow")
_WAITING = ("block_until_ready", "device_get", "effects_barrier", "item", "tolist", "assert_")
_NEVER_WAITING = ("range", "len", "enumerate", "zip", "append", "isinstance", "tuple", "partial")
_MOST_DEPTH = 3
Position = tuple[int, int]


@dataclass(frozen=True)
class Stopwatch:
    """The stretch of one function from `begins` to `ends` is timed.

    `stop` is the second reading. Where `timeit` or a `with` block reads the clock it is the call.
    """

    stop: Span
    begins: Position
    ends: Position
    start: Span | None = None
    is_per_step: bool = False

    def holds(self, node: ast.AST) -> bool:
        return self.begins <= _first(node) and _last(node) <= self.ends


def _first(node: ast.AST) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _last(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _is_reading(node: ast.AST, scope: Scope) -> bool:
    if not isinstance(node, ast.Call) or scope.library_of(node) not in ("time", "datetime"):
        return False
    return scope.api_name(node).removesuffix("_ns") in _CLOCKS


def _code_around(call: Expression) -> ast.AST:
    return function_around(call.span) or syntax_tree(call.file) or call.node


def stopwatch_around(call: Expression, is_run_by_timeit: bool) -> Stopwatch | None:
    code, scope = _code_around(call), call.scope
    if is_run_by_timeit:
        return Stopwatch(call.span, _first(code), _last(code))
    for block in enclosing_nodes(call.span):
        if block is code:
            break
        for item in block.items if isinstance(block, ast.With) else ():
            if _is_timer(call.beside(item.context_expr)) and not contains(item, call.node):
                opening = Span.of_node(call.file, item.context_expr)
                return Stopwatch(call.span, _last(item.context_expr), _last(block), opening)
    readings = [node for node in own_nodes(code) if _is_reading(node, scope)]
    before = [node for node in readings if _last(node) <= _first(call.node)]
    after = [node for node in readings if _first(node) >= _last(call.node)]
    if not before or not after:
        return None
    start, stop = max(before, key=_first), min(after, key=_first)
    spans = [Span.of_node(call.file, node) for node in (start, stop)]  # type: ignore[arg-type]
    elapsed = _difference(code, stop, spans)
    if elapsed is None or _waits_for_next_reading(call, stop, after):
        return None
    path = statement_path(Span.of_node(call.file, elapsed))
    if any(isinstance(node, ast.Compare) for node in path):  # A deadline, not a measurement.
        return None
    loop, began = loop_around(spans[1]), bound_names(statement_path(spans[0])[-1])
    if loop and began.isdisjoint(bound_names(loop)):  # Progress so far, not a measurement.
        return None
    is_per_step = _is_divided(code, elapsed, bound_names(path[-1]))
    return Stopwatch(spans[1], _last(start), _first(stop), spans[0], is_per_step)


def _difference(code: ast.AST, stop: ast.AST, readings: list[Span]) -> ast.BinOp | None:
    """The subtraction of one reading from the other."""
    began, ended = ({b.name for b in bindings_in(statement_path(at)[-1])} for at in readings)
    for node in own_nodes(code):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            is_stop = node.left is stop or ast.unparse(node.left) in ended
            if is_stop and ast.unparse(node.right) in began and _last(node) >= _last(stop):
                return node
    return None


def _is_divided(code: ast.AST, elapsed: ast.BinOp, names: set[str]) -> bool:
    """Whether it becomes a time per step or a rate. Dividing by 60 only changes the unit."""
    return any(
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Div)
        and (contains(node, elapsed) or names & names_in(node))
        and getattr(node.right, "value", None) not in (60, 3600, 1e6, 1e9)
        for node in own_nodes(code)
    )


def _waits_for_next_reading(call: Expression, stop: ast.AST, later: list[ast.AST]) -> bool:
    """Handing over and computing are then timed apart, on purpose."""
    following = min((node for node in later if node is not stop), key=_first, default=None)
    if following is None:
        return False
    code, between = _code_around(call), Stopwatch(call.span, _last(stop), _first(following))
    calls = [n for n in own_nodes(code) if isinstance(n, ast.Call) and between.holds(n)]
    names = {call.scope.api_name(node) for node in calls}
    if "block_until_ready" not in names or names - {"block_until_ready", "print"}:
        return False
    ends = statement_path(Span.of_node(call.file, following))  # type: ignore[arg-type]
    ended = bound_names(ends[-1])
    return any(
        isinstance(node, ast.BinOp) and (node.left is following or names_in(node.left) & ended)
        for node in own_nodes(code)
    )


def _is_timer(manager: Expression) -> bool:
    """Whether it is the user's own context manager, which reads a clock twice and cannot wait."""
    maker = unwrapped(manager.scope.value_of(getattr(manager.node, "func", manager.node)))
    if maker is UNKNOWN or not is_users(maker):
        return False
    kind = maker if isinstance(maker, type) else type(maker)
    methods = [vars(kind).get(name) for name in ("__enter__", "__exit__")]
    readings = 0
    for file, definition in filter(None, map(function_syntax, [maker, *methods])):
        scope = Scope.at(Span.of_node(file, definition))
        calls = [node for node in ast.walk(definition) if isinstance(node, ast.Call)]
        if any(scope.api_name(node).startswith(_WAITING) for node in calls):
            return False
        readings += sum(_is_reading(node, scope) for node in calls)
    return readings == 2


def may_wait_after(call: Expression, stopwatch: Stopwatch | None) -> bool:
    """In the rest of the timed stretch, or without one in the rest of the call's function."""
    code = _code_around(call)
    stretch = stopwatch or Stopwatch(call.span, (0, 0), _last(code))
    around = enclosing_nodes(call.span)
    loops = [n for n in around if isinstance(n, LOOPS) and stretch.holds(n) and contains(code, n)]
    since = _first(loops[-1]) if loops else _last(call.node)
    later = (
        node
        for node in own_nodes(code)
        if node is not call.node and not contains(call.node, node)
        # Python 3.11 gives each field of an f-string the place of the whole string.
        for part in [
            node.value if isinstance(node, ast.FormattedValue) else getattr(node, "test", node)
        ]
        if since <= _last(part) <= stretch.ends and _first(part) >= stretch.begins
    )
    return any(_may_wait(node, call, 0) for node in later)


def _may_wait(node: ast.AST, near: Expression, depth: int) -> bool:
    if isinstance(node, ast.If | ast.While | ast.IfExp | ast.Assert):
        return not _is_plain(near.beside(node.test))
    if isinstance(node, ast.FormattedValue):
        return not _is_plain(near.beside(node.value))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return isinstance(near.beside(node.left).value, str)
    if isinstance(node, ast.Assign):  # Storing into a NumPy array converts.
        stores = [target for target in node.targets if isinstance(target, ast.Subscript)]
        return any(not isinstance(near.beside(s.value).value, dict | list) for s in stores)
    if not isinstance(node, ast.Call):
        return False
    call = near.beside(node)
    name, library = call.scope.api_name(node), call.scope.library_of(node)
    if name.startswith(_WAITING) or any(_hands_on_a_wait(call, each) for each in node.args):
        return True
    callee = callee_of(call.beside(node.func))
    is_jitted = isinstance(call.beside(node.func).value, jax.stages.Wrapped)
    if is_jitted or callee.wrappers or name in _NEVER_WAITING or _is_reading(node, call.scope):
        return False
    if callee.syntax and depth < _MOST_DEPTH:
        inside = near.beside(node, callee.syntax[0])
        return any(_may_wait(each, inside, depth + 1) for each in own_nodes(callee.syntax[1]))
    if library == "builtins" and name in ("print", "str", "int", "float"):
        return not all(_is_plain(call.beside(each)) for each in node.args)
    is_method = callee.function is UNKNOWN and name in ("sum", "mean", "max", "min", "reshape")
    return not is_method and library not in ("jax", "optax")


def _hands_on_a_wait(call: Expression, argument: ast.expr) -> bool:
    """As `jax.tree.map(lambda x: x.block_until_ready(), tree)` and `tree.map(float, tree)` do."""
    if isinstance(argument, ast.Lambda):
        return any(_may_wait(each, call, _MOST_DEPTH) for each in ast.walk(argument))
    value = call.beside(argument).value
    is_mapped = call.scope.api_name(call.node) in ("map", "tree_map")
    return (
        is_mapped
        and callable(value)
        and (defined_as(value)[0] != "jax" or defined_as(value)[1].startswith(_WAITING))
    )


def _is_plain(expression: Expression) -> bool:
    """Whether it involves no array's values, but only Python's own, or shapes."""
    values = (expression.scope.value_of(node) for node in _lookups(expression.node))
    return all(isinstance(value, int | float | str | type(None)) for value in values)


def _lookups(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Attribute) and node.attr in (*STATIC_FACTS, "__name__"):
        return
    if isinstance(node, ast.Name | ast.Attribute | ast.Call):
        yield node
        return
    for child in ast.iter_child_nodes(node):
        yield from _lookups(child)
