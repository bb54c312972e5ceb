"""Follows the user's Python line by line, and makes a `Trace` of what it saw."""

from __future__ import annotations

import ast
import collections
import contextlib
import dataclasses
import dis
import functools
import inspect
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from jaxcrimes._jax_compat.graphs import current_graph
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.messages import text_of_error
from jaxcrimes.records import Diagnosis, Excerpt, FailedRule
from jaxcrimes.source import (
    UNKNOWN,
    evaluate,
    is_user_file,
    line_at,
    traceback_frames,
    variables_of,
)
from jaxcrimes.trace_records import Line, Listing, Stop, Trace, Value
from jaxcrimes.tracing._graphs import Repeat, arguments_of, operations_by_place
from jaxcrimes.tracing._statements import SourceFile, Statement
from jaxcrimes.tracing._tap import Tap
from jaxcrimes.tracing._values import describe

_MOST_PRINTED = 200
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_TraceFunction = Callable[..., Any]


class OutOfTime(BaseException):
    """Raised in the user's code, which an `except Exception` there does not catch."""


@dataclass
class _Tally:
    """What is known of one line. Its runs go by code, since a lambda shares its line."""

    runs: collections.Counter[CodeType] = field(default_factory=collections.Counter)
    values: dict[str, Value] = field(default_factory=dict)
    in_graph: bool = False
    printed: str = ""

    def note(self, values: Iterable[Value], assigned: bool) -> None:
        for value in values:
            first = self.values.get(value.name)
            if first is None or assigned > first.assigned:
                self.values[value.name] = dataclasses.replace(value, assigned=assigned)
            elif first.assigned == assigned and first.text != value.text:
                self.values[value.name] = dataclasses.replace(first, last=value)


@dataclass
class _Visit:
    """One stay in a followed frame.

    Attributes:
        repeat: The way to its graph, if it is the first of the user's frames in that graph.
        bodies: The same for calls that its present statement has made, and that have returned.
    """

    code: CodeType
    source: SourceFile
    graph: int | None
    other_tracer: _TraceFunction | None
    repeat: Repeat | None = None
    bodies: list[Repeat] = field(default_factory=list)
    statement: Statement | None = None
    lines_run: set[int] = field(default_factory=set)
    raised: type[BaseException] | None = None
    is_back_from_body: bool = False


class Recorder:
    """It follows the user's files, and the file `also`. After `seconds` it raises in their code."""

    def __init__(self, seconds: float = math.inf, also: str = "") -> None:
        self._seconds, self._also = seconds, also
        self._deadline = math.inf
        self._files: dict[str, SourceFile] = {}
        self._followed: dict[CodeType, None] = {}
        self._tallies: dict[tuple[str, int], _Tally] = collections.defaultdict(_Tally)
        self._stack: list[_Visit] = []
        self._previous: _TraceFunction | None = None
        self._first_graph: int | None = None
        self._outer_bodies: list[Repeat] = []
        # Each with the code that it repeats, and whether that had returned the first time.
        self._repeated: list[tuple[CodeType, AnyJaxpr, bool]] = []
        self._unread: set[CodeType] = set()
        self._faults: list[FailedRule] = []
        current_graph()  # Its first call traces, which must not happen in the middle of a trace.

    @contextlib.contextmanager
    def following(self, echo: bool = True) -> Iterator[None]:
        """With `echo`, what the code prints is also passed on."""
        self._previous, self._first_graph = sys.gettrace(), current_graph()
        self._deadline = time.monotonic() + self._seconds
        with contextlib.redirect_stdout(Tap(sys.stdout, self._hear_print, echo)):  # type: ignore[type-var]
            sys.settrace(self._enter)
            try:
                yield
            finally:
                sys.settrace(self._previous)
                self._stack.clear()

    def finish(
        self, jaxpr: AnyJaxpr | None, error: BaseException | None, diagnosis: Diagnosis
    ) -> Trace:
        """`jaxpr` is the graph in which the following began, if it began in one."""
        if error or jaxpr is None:
            self._repeat(self._outer_bodies)
        operations: dict[tuple[str, int], list[str]] = collections.defaultdict(list)
        covered: set[CodeType] = set()
        for code, graph, had_returned in [(None, jaxpr, False), *reversed(self._repeated)]:
            # A helper that returned before its caller failed may be in the caller's graph.
            if graph is None or (jaxpr is not None and had_returned and code in covered):
                continue
            for place, names in operations_by_place(graph, self._followed).items():
                operations[place[0].co_filename, line_at(*place)] += names
                covered.add(place[0])
        if isinstance(error, OutOfTime):
            self._unread.update(self._followed.keys() - covered)
        lines = (
            Line(
                *place,
                max(tally.runs.values(), default=1),
                tuple(operations[place]),
                tuple(tally.values.values()),
                tally.in_graph and self._unread.isdisjoint(tally.runs),
                tally.printed.rstrip(),
            )
            for place, tally in sorted(self._tallies.items())
        )
        # At the bottom of an endless recursion there is no room for our calls either.
        faults = (*diagnosis.failed_rules, *self._faults[:1])
        faults = () if isinstance(error, RecursionError) else faults
        stop = self._stop(error) if error else None
        return Trace(tuple(lines), diagnosis.findings, stop, self._listings(), failed_rules=faults)

    def _stop(self, error: BaseException) -> Stop:
        frames = traceback_frames(error.__traceback__)
        spans = [span for frame, span in frames if frame.f_code in self._followed]
        at = Excerpt.of_span(spans[-1]) if spans else None
        if isinstance(error, OutOfTime):
            return Stop(None, f"It was still running after {self._seconds:g} s.", at)
        return Stop(type(error).__name__, text_of_error(error).strip().partition("\n")[0], at)

    def _listings(self) -> tuple[Listing, ...]:
        """In the order of their first calls. An inner function is part of the one around it."""
        extents = dict.fromkeys(
            (code.co_filename, self._files[code.co_filename].extent(code))
            for code in self._followed
        )

        def is_inner(file: str, lines: range) -> bool:
            others = (other for name, other in extents if name == file and other != lines)
            return any(lines[0] in other and lines[-1] in other for other in others)

        outer = ((file, lines) for file, lines in extents if not is_inner(file, lines))
        return tuple(self._files[file].listing(lines) for file, lines in outer)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        """The diagnosis, or a debugger, may be following too, and is told of every event."""
        paused, code = frame.f_trace, frame.f_code
        other = self._previous(frame, event, argument) if self._previous else None
        if not (is_user_file(code.co_filename) or code.co_filename == self._also):
            return other
        if code.co_filename not in self._files:
            self._files[code.co_filename] = SourceFile(code.co_filename)
        self._followed[code] = None
        if isinstance(paused, functools.partial):  # A generator goes on where it left off.
            self._stack.append(paused.args[0])
            return paused
        visit = _Visit(code, self._files[code.co_filename], current_graph(), other)
        if code.co_flags & inspect.CO_OPTIMIZED and code.co_name not in _COMPREHENSIONS:
            with self._guarded():
                self._begin_call(visit, frame)
        self._stack.append(visit)
        return functools.partial(self._step, visit)

    def _begin_call(self, visit: _Visit, frame: FrameType) -> None:
        line = frame.f_code.co_firstlineno
        if visit.code.co_name != "<lambda>":
            line = visit.source.statement_at(line).line
        self._count(visit, line)
        for name, value in arguments_of(frame).items():
            self._tally(visit, line).note(describe(name, value), assigned=True)
        callers = self._stack[-1].graph if self._stack else self._first_graph
        if visit.graph not in (None, callers):
            visit.repeat = Repeat(frame)

    def _step(self, visit: _Visit, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._stack or self._stack[-1] is not visit:
            return None
        if visit.other_tracer:
            visit.other_tracer = visit.other_tracer(frame, event, argument)
        if event == "line" and time.monotonic() > self._deadline:
            raise OutOfTime
        if event != "opcode":
            with self._guarded():
                if event == "line":
                    self._on_line(visit, frame)
                elif event == "exception":
                    visit.raised = argument[0]
                    self._repeat(visit.bodies)
                else:
                    self._on_return(visit, frame, argument)
        return frame.f_trace

    def _on_line(self, visit: _Visit, frame: FrameType) -> None:
        line = frame.f_lineno
        if visit.code.co_name in _COMPREHENSIONS or not line:
            return
        statement, previous = visit.source.statement_at(line), visit.statement
        is_one_line_loop = isinstance(statement.node, ast.For | ast.While) and (
            statement.node.end_lineno == statement.line
        )
        if previous and (statement is not previous or is_one_line_loop):
            self._end_statement(visit, frame, line)
            visit.lines_run.clear()
        if statement is not previous or is_one_line_loop:
            visit.statement = statement
            visit.is_back_from_body = bool(previous and previous.line in statement.body)
            if visit.code.co_name != "<lambda>" and not self._is_winding_up(visit):
                self._count(visit, statement.line)
                self._note(visit, frame, statement.reads, assigned=False)
        if not self._is_winding_up(visit):
            self._count(visit, line)

    @staticmethod
    def _is_winding_up(visit: _Visit) -> bool:
        """Python returns to a `with` to leave it, and to a `for` that may have no item left."""
        node = visit.statement and visit.statement.node
        return visit.is_back_from_body and isinstance(node, ast.For | ast.With)

    def _end_statement(self, visit: _Visit, frame: FrameType, next_line: int | None) -> None:
        visit.bodies.clear()
        if (statement := visit.statement) is None or visit.code.co_name == "<lambda>":
            return
        if self._is_winding_up(visit):
            if next_line not in statement.body:
                return
            self._count(visit, statement.line)
        self._note(visit, frame, statement.sets, assigned=True)

    def _on_return(self, visit: _Visit, frame: FrameType, result: object) -> None:
        self._stack.pop()
        instruction = dis.opname[visit.code.co_code[frame.f_lasti]]
        if has_returned := instruction.startswith(("RETURN", "YIELD", "RESUME")):
            self._end_statement(visit, frame, None)
            node = visit.statement and visit.statement.node
            if isinstance(node, ast.Return) and visit.code.co_name != "<lambda>":
                self._tally(visit, node.lineno).note(describe("<result>", result), assigned=True)
        if visit.repeat is None:
            return
        if not has_returned:
            visit.repeat.raised = visit.raised
            self._repeat([visit.repeat])
        elif self._stack and self._stack[-1].graph is not None:
            self._stack[-1].bodies.append(visit.repeat)
        else:
            self._outer_bodies.append(visit.repeat)

    def _repeat(self, calls: list[Repeat]) -> None:
        while calls:
            call = calls.pop(0)
            with self._guarded():
                jaxpr, is_faithful = call.graph()
                self._repeated.append((call.code, jaxpr, call.raised is None))
                if not is_faithful:
                    self._unread.add(call.code)

    def _tally(self, visit: _Visit, line: int) -> _Tally:
        return self._tallies[visit.code.co_filename, line]

    def _count(self, visit: _Visit, line: int) -> None:
        """Once for each run of its statement, although Python goes to and fro in a long one."""
        if line not in visit.lines_run:
            visit.lines_run.add(line)
            tally = self._tally(visit, line)
            tally.runs[visit.code] += 1
            tally.in_graph |= visit.graph is not None

    def _note(self, visit: _Visit, frame: FrameType, names: list[ast.expr], assigned: bool) -> None:
        assert visit.statement
        variables = variables_of(frame) if names else {}
        for node in names:
            value = evaluate(node, variables)
            # Of `x.sum` and `x.T`, it is `x` that is wanted.
            while isinstance(node, ast.Attribute) and (value is UNKNOWN or callable(value)):
                node = node.value
                value = evaluate(node, variables)
            if not (isinstance(node, ast.Name) and node.id == "_"):
                values = describe(ast.unparse(node), value)
                self._tally(visit, visit.statement.line).note(values, assigned)

    def _hear_print(self, text: str) -> None:
        visits = (visit for visit in reversed(self._stack) if visit.statement)
        if (visit := next(visits, None)) and visit.statement:
            tally = self._tally(visit, visit.statement.line)
            tally.printed = (tally.printed + text)[:_MOST_PRINTED]

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """An exception of ours would be raised in the user's code, and be blamed on it."""
        try:
            yield
        except Exception as fault:
            summary = f"{type(fault).__name__}: {fault}".partition("\n")[0]
            self._faults.append(FailedRule("following a line", summary))
