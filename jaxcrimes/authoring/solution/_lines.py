"""A script or a notebook, as lines of code and of prose that know where they came from."""

from __future__ import annotations

import ast
import itertools
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxcrimes.course import read_source
from jaxcrimes.course.code import MAX_NOTEBOOK_BYTES, cell_as_python, is_python_cell
from jaxcrimes.errors import UserError

_NEW_CELL = re.compile(r"# ?%%(?!\w).*|# In\[.*\]:\s*")
_EDITORS_HEADER = re.compile(r"(#!.*\n)?(#.*coding[:=].*\n)?(# ---\n(#.*\n)*?# ---\n)?")
_QUOTES = re.compile(r"^[rRuU]?(\"\"\"|'''|\"|')")


@dataclass(eq=False)
class Cell:
    """What a notebook's metadata says of a cell. A script's paragraphs make cells too."""

    is_solution: bool = False
    points: float = 0
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Line:
    """`kind` is `code`, `markdown` or `raw`. The fields after `cell` are filled in by later passes.

    Attributes:
        place: Such as "lqr.ipynb, cell 3, line 2".
        python: The line as Python: empty for prose and for notebook commands.
        regions: The names of the markers that it lies between.
        stub: What the starter has in its place. If None, a solution gets the usual stub.
        is_marker: Whether it holds a marker and nothing else.
    """

    text: str
    kind: str
    place: str
    cell: Cell
    python: str = ""
    regions: set[str] = field(default_factory=set)
    stub: str | None = None
    is_marker: bool = False

    def mistake(self, cause: str, next_step: str) -> UserError:
        return UserError(f"{self.place}: {cause}", next_step)


def read_lines(path: Path) -> list[Line]:
    if not path.exists():
        raise UserError(f"{path} does not exist.", "Give the pack's folder, then your solution.")
    text = read_source(path, MAX_NOTEBOOK_BYTES)
    is_notebook = path.suffix.lower() == ".ipynb" or text.lstrip().startswith("{")
    return list(_of_notebook(path, text)) if is_notebook else _of_script(path, text)


def cells_of(lines: Iterable[Line]) -> list[list[Line]]:
    return [list(cell) for _, cell in itertools.groupby(lines, lambda line: line.cell)]


def parse(lines: Sequence[Line], whose: str = "", advice: str = "Correct it.") -> ast.Module:
    """A node's `lineno` counts the given lines from 1."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse("\n".join(line.python for line in lines))
            # Each by itself, since a notebook can import from `__future__` in any cell.
            for statement in module.body:
                compile(ast.Module([statement], []), "<solution>", "exec", dont_inherit=True)
            return module
    except SyntaxError as error:
        line = next((x for x in lines[: error.lineno][::-1] if x.python.strip()), lines[0])
        cause = re.sub(r" (\(detected )?(on|at) line \d+\)?", "", error.msg)
        raise line.mistake(f"Python cannot read {whose or 'this'}: {cause}.", advice) from None


def extent(statement: ast.stmt) -> slice:
    """Of its lines, with any decorators."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return slice(first - 1, statement.end_lineno)


def _of_notebook(path: Path, text: str) -> Iterator[Line]:
    try:
        stored = json.loads(text, strict=False)["cells"]
        cells = [(_cell(cell), cell["cell_type"]) for cell in stored]
        sources = [re.sub(r"\r\n?", "\n", "".join(cell["source"])) for cell in stored]
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = f"{path} is damaged, or is not a Jupyter notebook."
        raise UserError(cause, "Open it in Jupyter, and save it again.") from None
    for number, ((cell, kind), source) in enumerate(zip(cells, sources, strict=True), start=1):
        code = cell_as_python(source) if kind == "code" and is_python_cell(source) else ""
        rows = itertools.zip_longest(source.split("\n"), code.split("\n"), fillvalue="")
        is_fenced = False
        for row, (typed, python) in enumerate(rows, start=1):
            # Where there are no raw cells, as in Colab, otter has these fences.
            is_fenced |= kind == "markdown" and typed.strip() == "```otter"
            place = f"{path}, cell {number}, line {row}"
            yield Line(typed, "raw" if is_fenced else kind, place, cell, python)
            is_fenced &= typed.strip() != "```"


def _cell(stored: dict[str, Any]) -> Cell:
    metadata = stored.get("metadata") or {}
    nbgrader = metadata.get("nbgrader") or {}
    is_solution = nbgrader.get("solution") or "solution" in (metadata.get("tags") or ())
    images = {**(stored.get("attachments") or {})}
    return Cell(bool(is_solution), float(nbgrader.get("points") or 0), images)


def _of_script(path: Path, text: str) -> list[Line]:
    rows = zip(text.split("\n"), cell_as_python(text).split("\n"), strict=True)
    lines = [
        Line(typed, "code", f"{path}, line {number}", Cell(), python)
        for number, (typed, python) in enumerate(rows, start=1)
    ]
    inside: set[Line] = set()
    apart: set[Line] = set()
    for statement in parse(lines).body:
        own = lines[extent(statement)]
        inside.update(own)
        if _is_prose(statement, own):
            _unquote(own)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) or own[0].kind != "code":
            apart.update(own)
    header = _EDITORS_HEADER.match(text)
    for line in lines[: header[0].count("\n") if header else 0]:
        line.text = line.python = ""
    # A paragraph ends at an empty line between statements, and is all prose or all code.
    cell = Cell()
    kind, was_apart, is_raw = "", False, False
    for is_gap, run in itertools.groupby(lines, lambda x: x not in inside and _is_gap(x.text)):
        paragraph = list(run)
        if is_gap:
            for line in paragraph:
                if line.text.strip():
                    was_apart, is_raw = True, "[raw]" in line.text
                line.text, line.python, line.kind, line.cell = "", "", kind, cell
            continue
        if all(line.text.startswith("#") and line not in inside for line in paragraph):
            for line in paragraph:
                line.text, line.python = re.sub(r"^#(?!#) ?", "", line.text), ""
                line.kind = "raw" if is_raw else "markdown"
            was_apart |= paragraph[0].text.startswith("#")
        is_apart = not apart.isdisjoint(paragraph)
        for line in paragraph:
            if line.kind != kind or (line is paragraph[0] and (is_apart or was_apart)):
                cell, kind = Cell(), line.kind
            line.cell = cell
        was_apart = is_apart
    return lines


def _is_gap(text: str) -> bool:
    return not text.strip() or bool(_NEW_CELL.fullmatch(text))


def _is_prose(statement: ast.stmt, lines: list[Line]) -> bool:
    """A string by itself, unless it is how otter quotes the code of a prompt."""
    match statement:
        case ast.Expr(ast.Constant(str())):
            return bool(_QUOTES.match(lines[0].text)) and "BEGIN PROMPT" not in lines[0].text
    return False


def _unquote(lines: list[Line]) -> None:
    """The text stays as it was typed, so that LaTeX keeps its backslashes."""
    _, quote, lines[0].text = _QUOTES.split(lines[0].text)
    lines[-1].text = "".join(lines[-1].text.rsplit(quote, 1))
    for line in lines:
        line.kind, line.python = "markdown", ""
