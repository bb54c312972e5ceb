"""A solution file once it has been read: its functions, its written parts and its starter."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxcrimes.authoring.solution._functions import Function, example_for, graded_functions
from jaxcrimes.authoring.solution._lines import Line, extent, parse, read_lines
from jaxcrimes.authoring.solution._markers import HIDDEN, NOT_THE_ANSWER, SOLUTION, TESTS, mark
from jaxcrimes.authoring.solution._questions import Question, written_questions
from jaxcrimes.course.syntax import statements_needed
from jaxcrimes.errors import UserError

_CONFIGURES = r"(jax\.)?config\.update\("


@dataclass(frozen=True)
class Solution:
    """`functions` go by their first lines, in order."""

    lines: list[Line]
    module: ast.Module
    functions: dict[Line, Function]
    questions: list[Question]

    @property
    def model_answer(self) -> list[Line]:
        """The file as a student might finish it."""
        code = (line for line in self.lines if line.regions.isdisjoint(NOT_THE_ANSWER))
        return _tidy(line for line in code if line not in self._settings)

    @functools.cached_property
    def _settings(self) -> list[Line]:
        """The lines that configure JAX."""
        calls = (s for s in self.module.body if isinstance(s, ast.Expr))
        return _lines_of((s for s in calls if re.match(_CONFIGURES, ast.unparse(s))), self.lines)

    def code_for(self, function: Function) -> list[Line]:
        """The function, what draws its inputs, and all that those need."""
        own = [*function.groups.values()]
        others = [draw for f in self.functions.values() for draw in f.groups.values()]
        namesakes = [d for d in others if d not in own and d.name in {x.name for x in own}]
        statements = [s for s in self.module.body if s not in namesakes]
        needed = statements_needed(statements, [function.name, *(draw.name for draw in own)])
        code: list[Line] = []
        for statement in needed:
            lines = [line for line in self.lines[extent(statement)] if line not in code]
            gap = [replace(lines[0], python="")] * 2 if lines[1:] else []
            code += [*gap, *lines, *gap]
        return _tidy(code)

    @property
    def warnings(self) -> list[str]:
        tests = (s for s in self.module.body if isinstance(s, ast.Assert))
        hidden = [x for s in tests if (x := self.lines[s.lineno - 1]).regions & {TESTS, HIDDEN}]
        return [
            *(f"{x.place}: an `assert` earns no points. Only `@cases` do." for x in hidden[:1]),
            *(
                f"{x.place}: grading ignores this, and uses JAX's defaults."
                for x in self._settings[:1]
            ),
        ]


def read_solution(path: Path) -> Solution:
    """UserError, with the line, for the first mistake in it."""
    lines = read_lines(path)
    mark(lines, module := parse(lines))
    functions = {lines[extent(f.node).start]: f for f in graded_functions(lines, module)}
    graded: set[Line] = set()
    for index, function in enumerate(functions.values()):
        needed = statements_needed(module.body, [function.name])
        new = [s for s in needed if lines[s.lineno - 1] not in graded]
        _check(function, new, [*functions.values()][index + 1 :], lines)
        graded.update(_lines_of(needed, lines))
    questions = written_questions(lines, functions, graded) if functions else []
    accounted = graded.union(*(question.answer for question in questions))
    for node in (node for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)):
        own = lines[extent(node)]
        if any(x.regions & {SOLUTION, TESTS, HIDDEN} == {SOLUTION} for x in set(own) - accounted):
            raise own[0].mistake(
                f"`{node.name}` has a solution, and no cases.", example_for(node.name)
            )
    if not functions:
        advice = "Put `### BEGIN SOLUTION` and `### END SOLUTION` around a function's body."
        raise UserError(f"{path} has nothing to grade.", f"{advice} {example_for('its_name')}")
    return Solution(lines, module, functions, questions)


def _check(
    function: Function, new: list[ast.stmt], later: Iterable[Function], lines: list[Line]
) -> None:
    """`new` is what the function needs, and no earlier one does."""
    name, own = function.name, lines[extent(function.node)]
    if not any(SOLUTION in line.regions for line in _lines_of(new, lines)):
        advice = "Put `### BEGIN SOLUTION` and `### END SOLUTION` around what students write."
        raise own[0].mistake(
            f"No solution is marked in `{name}`, so it would be given away.", advice
        )
    if own[0].regions & NOT_THE_ANSWER:
        raise own[0].mistake(f"`{name}` lies among the tests.", "End them above it.")
    for other in (other for other in later if other.node in new):
        cause = f"`{name}` uses `{other.name}`, which comes after it."
        raise own[0].mistake(cause, f"Move `{other.name}` above it.")
    # Students get its signature, and nothing else of it.
    if any(
        SOLUTION in line.regions
        for line in lines[extent(function.node).start : function.node.lineno]
    ):
        for line in own:
            line.regions.add(SOLUTION)
            line.stub = ""


def _tidy(lines: Iterable[Line]) -> list[Line]:
    """Less its prose and markers, and with no more than two empty lines in a row."""
    code: list[Line] = []
    for line in lines:
        is_marker = line.is_marker and line.python.lstrip().startswith("#")
        if not is_marker and (line.python or any(above.python for above in code[-2:])):
            code.append(line)
    return code


def _lines_of(statements: Iterable[ast.stmt], lines: Sequence[Line]) -> list[Line]:
    return list(
        dict.fromkeys(line for statement in statements for line in lines[extent(statement)])
    )
