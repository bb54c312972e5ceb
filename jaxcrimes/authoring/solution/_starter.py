"""What students start from: the solution file less all that its markers keep back."""

from __future__ import annotations

import ast
import itertools
import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from jaxcrimes.authoring.solution._functions import Function
from jaxcrimes.authoring.solution._lines import Cell, Line, cells_of, parse
from jaxcrimes.authoring.solution._markers import NOT_THE_ANSWER, SOLUTION, indent_of, is_kept_back
from jaxcrimes.authoring.solution._questions import Question
from jaxcrimes.course import PLACEHOLDER
from jaxcrimes.records import in_points

_STUB = ("# YOUR CODE HERE", "raise NotImplementedError")
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def starter_lines(
    lines: Sequence[Line], functions: Mapping[Line, Function], questions: Sequence[Question]
) -> list[Line]:
    """Each keeps the place of the line that it stands for."""
    before: dict[Line, list[Line]] = {}
    after: dict[Line, list[Line]] = {}
    for question in questions:
        first, last = question.answer[0], question.answer[-1]
        # Code is answered in its own cell, so the markers go around that.
        if first.kind == "code":
            first = next(line for line in lines if line.cell is first.cell)
        if last.kind == "code":
            last = next(line for line in reversed(lines) if line.cell is last.cell)
        begin, end = (_prose(text, first) for text in question.written.markers)
        before.setdefault(first, []).extend([begin, _prose(PLACEHOLDER, first)])
        after.setdefault(last, []).append(end)
    written = {line for question in questions for line in question.answer}
    starter: list[Line] = []
    has_stub = False
    for line in lines:
        starter += before.get(line, ())
        if function := functions.get(line):
            starter += _code(line, *(f"# {row}" for row in textwrap.wrap(_worth(function), 86)))
        if function and SOLUTION in line.regions:
            starter += _code(line, _signature(function), *(f"    {row}" for row in _STUB))
        elif not is_kept_back(line):
            starter.append(line)
        elif SOLUTION not in line.regions or line.regions & NOT_THE_ANSWER:
            pass
        elif line.stub is not None:
            starter += _code(line, *filter(None, [line.stub]))
        elif not has_stub and line.python.strip() and not line.python.lstrip().startswith("#"):
            # At the top level, an error would stop the rest of the file.
            rows = [
                f"# {PLACEHOLDER}" if line in written else _STUB[0],
                *_STUB[1:] * bool(indent_of(line)),
            ]
            starter += _code(line, *(indent_of(line) + row for row in rows))
            has_stub = True
        has_stub = SOLUTION in line.regions and (has_stub or line in functions)
        starter += after.get(line, ())
    advice = "Put the markers around whole statements, and leave each block with one."
    parse(starter, "the starter, once the solution is taken out", advice)
    return starter


def _prose(text: str, like: Line) -> Line:
    return Line(text, "markdown", like.place, Cell(), is_marker=True)


def _code(like: Line, *rows: str) -> list[Line]:
    return [replace(like, text=row, python=row, regions=set()) for row in rows]


def _signature(function: Function) -> str:
    result = f" -> {ast.unparse(function.node.returns)}" if function.node.returns else ""
    return f"def {function.name}({ast.unparse(function.node.args)}){result}:"


def _worth(function: Function) -> str:
    hidden = sum(group.points for group in function.groups if group.is_hidden)
    points = in_points(function.points)
    graph = ", and its graph must not grow with its input" * function.options.get("fixed_graph", 0)
    checks = f"It must work under {', '.join(function.transforms)}{graph}."
    checks += "".join(f" `{name}` is static." for name in function.static)
    return f"{points}{f', {hidden:g} for hidden cases' * bool(hidden)}. {checks}"


def _cells(lines: Sequence[Line], as_typed: bool) -> Iterator[tuple[Line, str]]:
    for cell in cells_of(lines):
        for kind, run in itertools.groupby(cell, lambda line: line.kind):
            rows = [x.text if as_typed or kind != "code" else x.python for x in run]
            if text := "\n".join(rows).strip("\n").rstrip():
                yield next(line for line in cell if line.kind == kind), text


def as_script(lines: Sequence[Line]) -> str:
    script, kind = "", ""
    for first, text in _cells(lines, as_typed=False):
        if first.kind != "code":
            text = "\n".join(f"# {row}".rstrip() for row in text.split("\n"))
        script += (
            "\n" * (bool(script) + ("code" in (kind, first.kind) and bool(script))) + f"{text}\n"
        )
        kind = first.kind
    return script


def as_notebook(lines: Sequence[Line]) -> str:
    """Made afresh, so that no output and no metadata of the author's goes with it."""
    cells: list[dict[str, Any]] = []
    for number, (first, text) in enumerate(_cells(lines, as_typed=True), start=1):
        cell: dict[str, Any] = {"cell_type": first.kind, "id": f"cell-{number}", "metadata": {}}
        named = [unquote(x.strip()) for x in re.findall(r"""attachment:([^)"'\n]+)""", text)]
        if first.kind == "code":
            cell |= {"execution_count": None, "outputs": []}
        elif images := {k: v for k, v in first.cell.attachments.items() if k in named}:
            cell["attachments"] = images
        cells.append(cell | {"source": text.splitlines(keepends=True)})
    notebook = {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4}
    return json.dumps(notebook | {"nbformat_minor": 5}, indent=1, ensure_ascii=False) + "\n"
