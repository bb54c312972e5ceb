"""Finds the two readings of a clock around a call, and whether its result is used between them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from jaxcrimes.evidence.code.expressions import Expression, function_around
from jaxcrimes.evidence.code.scope import Scope, contains, is_users, unwrapped
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import loop_around
from jaxcrimes.evidence.code.uses import Use, uses_of
from jaxcrimes.source import (
    UNKNOWN,
    Span,
    enclosing_nodes,
    function_syntax,
    own_nodes,
    returned_expression,
    syntax_tree,
)

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "now", "utcnow")
_WAITING = ("block_until_ready", "device_get", "effects_barrier", "item", "tolist", "assert_")
_NEVER_WAITING = ("range", "len", "enumerate", "zip", "append", "isinstance", "tuple", "partial")
_ON_THE_DEVICE = ("jax", "optax", "flax", "equinox")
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

    def holds(self, span: Span) -> bool:
        """Whether the code there ends while the clock runs."""
        end = span.end_line, span.end_column or 0
        return span.file == self.stop.file and self.begins <= end <= self.ends


def _first(node: ast.AST) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _last(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _is_reading(node: ast.AST, scope: Scope) -> bool:
    if not isinstance(node, ast.Call):
        return False
    # One of the user's own functions may return the reading.
    if is_users(function := scope.value_of(node.func)) and (syntax := function_syntax(function)):
        returned = returned_expression(syntax[1])
        made = Expression(returned, syntax[0]).made() if returned else None
        node, scope = (made.node, made.scope) if made else (node, scope)
    is_clock = scope.api_name(node).removesuffix("_ns") in _CLOCKS
    return is_clock and scope.library_of(node) in ("time", "datetime")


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
    elapsed = _difference(*spans)
    if elapsed is None or _is_awaited_by_the_next(call, spans[1], after):
        return None
    near = [use for use in uses_of((elapsed.span, *elapsed.callers)) if not use.steps]
    if any(isinstance(use.node, ast.Compare) for use in near):  # A deadline, not a measurement.
        return None
    if (loop := loop_around(spans[1])) and not contains(loop, start):  # Progress so far.
        return None
    return Stopwatch(spans[1], _last(start), _first(stop), spans[0], any(map(_is_a_rate, near)))


def _difference(start: Span, stop: Span) -> Use | None:
    """The subtraction of one reading from the other."""
    began = {use.node for use in uses_of((start,)) if not use.steps}
    ended = (use for use in uses_of((stop,)) if not use.steps and use.operator is ast.Sub)
    found = next((use for use in ended if use.node in began), None)
    return found and replace(found, operand=found.node)


def _is_a_rate(use: Use) -> bool:
    """Or a time for each step. Dividing by 60 only changes the unit."""
    divisor = getattr(getattr(use.node, "right", None), "value", None)
    return use.operator is ast.Div and divisor not in (60, 3600, 1e6, 1e9)


def _is_awaited_by_the_next(call: Expression, stop: Span, later: list[ast.AST]) -> bool:
    """Handing over and computing are then timed apart, on purpose."""
    following = [
        node for node in sorted(later, key=_first) if _first(node) > (stop.line, stop.column or 0)
    ]
    if not following:
        return False
    last = Span.of_node(call.file, following[0])  # type: ignore[arg-type]
    between = Stopwatch(last, (stop.end_line, stop.end_column or 0), _first(following[0]))
    waits = (use for use in uses_of((call.span,)) if use.called == "block_until_ready")
    is_an_end = any(
        getattr(use.node, "left", None) is use.operand for use in uses_of((last,)) if not use.steps
    )
    return is_an_end and any(between.holds(s) for use in waits for s in (use.span, *use.callers))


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


def may_wait(stack: Stack, stopwatch: Stopwatch) -> bool:
    """Whether the result at `stack[0]` goes, before the clock stops, to code that could wait.

    That is for the waits that cannot be heard, above all NumPy's.
    """
    return any(
        _could_wait(use) and any(map(stopwatch.holds, (use.span, *use.callers)))
        for use in uses_of(stack)
    )


def _could_wait(use: Use) -> bool:
    if use.is_handed_on or not isinstance(use.node, ast.Call):
        is_stored = isinstance(use.node, ast.Assign) and isinstance(
            use.node.targets[0], ast.Subscript
        )
        return is_stored or isinstance(
            use.node, ast.If | ast.While | ast.Assert | ast.FormattedValue
        )
    is_method = getattr(use.node.func, "value", None) is use.operand
    is_jax = is_method or use.library in _ON_THE_DEVICE or use.operand is use.node.func
    return use.called.startswith(_WAITING) or not (is_jax or use.called in _NEVER_WAITING)
