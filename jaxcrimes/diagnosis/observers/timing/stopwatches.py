"""Finds the two readings of a clock around a call, and whether its result is used between them."""

from __future__ import annotations

import ast
import functools
from dataclasses import dataclass, replace

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.scope import Scope, contains, is_users, known_files, unwrapped
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import loop_around, statement_path
from jaxcrimes.evidence.code.uses import Use, uses_of
from jaxcrimes.source import (
    UNKNOWN,
    Span,
    enclosing_nodes,
    function_syntax,
    own_nodes,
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
        return span.file == self.stop.file and self.begins <= _ends(span) <= self.ends


def _first(node: ast.AST) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _last(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _reading(code: Expression, depth: int = 3) -> Stack:
    """The call of a clock that this is, or that a function which it calls makes; or nothing."""
    is_clock = code.scope.api_name(code.node).removesuffix("_ns") in _CLOCKS
    if is_clock and code.scope.library_of(code.node) in ("time", "datetime"):
        return (code.span,)
    if not depth or not _may_read_a_clock(code) or (entered := code.enter()) is None:
        return ()
    inner = _readings_in(entered[0].entries[-1].function, entered[0], depth - 1)
    return (*inner[0], code.span) if len(inner) == 1 else ()


def _may_read_a_clock(call: Expression) -> bool:
    """Entering a call is slow, and most are a library's."""
    callee = call.scope.value_of(getattr(call.node, "func", call.node))
    return callee is UNKNOWN or is_users(unwrapped(callee)) or is_users(type(callee))


@functools.lru_cache(maxsize=256)
def _imports_a_clock(tree: ast.Module) -> bool:
    names = (
        getattr(node, "module", None) or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    )
    return not {"time", "timeit", "datetime"}.isdisjoint(names)


def _readings_in(function: ast.AST, near: Expression, depth: int = 3) -> list[Stack]:
    calls = (near.beside(node) for node in own_nodes(function) if isinstance(node, ast.Call))
    found = filter(None, (_reading(call, depth) for call in calls))
    return sorted(found, key=lambda stack: _begins(stack[-1]))


def _begins(span: Span) -> Position:
    return span.line, span.column or 0


def _ends(span: Span) -> Position:
    return span.end_line, span.end_column or 0


def _code_around(call: Expression) -> ast.AST:
    return function_around(call.span) or syntax_tree(call.file) or call.node


def stopwatch_around(call: Expression, is_run_by_timeit: bool) -> Stopwatch | None:
    code = _code_around(call)
    if is_run_by_timeit:
        return Stopwatch(call.span, _first(code), _last(code))
    trees = filter(None, map(syntax_tree, {call.file, *known_files()}))
    if not any(map(_imports_a_clock, trees)):
        return None
    for block in enclosing_nodes(call.span):
        if block is code:
            break
        for item in block.items if isinstance(block, ast.With) else ():
            if _is_timer(call.beside(item.context_expr)) and not contains(item, call.node):
                opening = Span.of_node(call.file, item.context_expr)
                return Stopwatch(call.span, _last(item.context_expr), _last(block), opening)
    readings = _readings_in(code, call)
    before = [each for each in readings if _ends(each[-1]) <= _begins(call.span)]
    after = [each for each in readings if _begins(each[-1]) >= _ends(call.span)]
    if not (before and after) or (elapsed := _difference(before[-1], after[0])) is None:
        return None
    start, stop = before[-1][-1], after[0][-1]
    near = [use for use in uses_of(elapsed) if not use.steps]
    is_deadline = any(isinstance(use.node, ast.Compare) for use in near)
    is_progress = loop_around(stop) and not contains(loop_around(stop), statement_path(start)[0])
    if is_deadline or is_progress or _is_awaited_by_the_next(call, after):
        return None
    return Stopwatch(stop, _ends(start), _begins(stop), start, any(map(_is_a_rate, near)))


def _difference(start: Stack, stop: Stack) -> Stack | None:
    """Where one reading is subtracted from the other."""
    began = {use.node for use in uses_of(start) if not use.steps}
    for use in uses_of(stop):
        if not use.steps and use.operator is ast.Sub and use.node in began:
            return replace(use, operand=use.node).span, *use.callers
    return None


def _is_a_rate(use: Use) -> bool:
    """Or a time for each step. Dividing by 60 only changes the unit."""
    divisor = getattr(getattr(use.node, "right", None), "value", None)
    return use.operator is ast.Div and divisor not in (60, 3600, 1e6, 1e9)


def _is_awaited_by_the_next(call: Expression, later: list[Stack]) -> bool:
    """Handing over and computing are then timed apart, on purpose."""
    if len(later) < 2:
        return False
    between = Stopwatch(later[1][-1], _ends(later[0][-1]), _begins(later[1][-1]))
    waits = (use for use in uses_of((call.span,)) if use.called == "block_until_ready")
    is_an_end = any(getattr(use.node, "left", None) is use.operand for use in uses_of(later[1]))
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
        readings += len(_readings_in(definition, manager.beside(manager.node, file)))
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
