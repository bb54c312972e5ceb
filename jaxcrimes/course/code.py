"""A script or a notebook, as plain Python with the same lines."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from jaxcrimes.course._learner_file import MAX_SOURCE_BYTES
from jaxcrimes.course.syntax import broken_line, defines

MAX_NOTEBOOK_BYTES = 50_000_000
_MAGIC = re.compile(
    r"([ \t]*)(?:[%!?]\S|[%!] +[a-z]|[\w, ]+= *[%!]|[\w.]+\?\??\s*$|pip3? install )"
)
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_RUN_PYTHON = {"time", "timeit", "capture", "prun", "writefile", "file", "python", "kata"}
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.MULTILINE)
# Each costs a parse of the whole text, so a long text gets fewer.
_MOST_PARSED_CHARACTERS = 5_000_000


class Refused(Exception):
    """Why a file is not read, as the rest of a sentence that begins with its name."""


@dataclass(frozen=True)
class Cell:
    """`number` counts a notebook's code cells from 1."""

    number: int
    text: str
    is_broken: bool = False


@dataclass(frozen=True)
class Code:
    """`path` is relative to the student's hand-in. A script is one cell."""

    path: str
    cells: tuple[Cell, ...]
    is_notebook: bool = False
    had_magics: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def source(self, function: str) -> str:
        """A cell that cannot run is left out, as Jupyter would, unless it is the answer."""
        answer = self._last_defining(function)
        return "\n".join(
            "\n" * cell.text.count("\n") if cell.is_broken and cell is not answer else cell.text
            for cell in self.cells
        )

    def notes(self, function: str, line: int | None) -> list[str]:
        """What a student needs to know to relate feedback about `line` to their file."""
        answer = self._last_defining(function)
        notes = [
            f"Code cell {cell.number} was left out: it has a syntax error."
            for cell in self.cells
            if cell.is_broken and cell is not answer
        ][:5]
        if self.had_magics and not self.is_notebook:
            notes.append("Notebook commands, such as `!pip` and `%time`, were left out.")
        first = 1
        for cell in self.cells if self.is_notebook and line else ():
            if first <= (line or 0) <= first + cell.text.count("\n"):
                place = f"line {(line or 0) - first + 1} of code cell {cell.number}"
                notes.append(f"Line {line} is {place} in the notebook.")
            first += cell.text.count("\n") + 1
        return notes

    def _last_defining(self, function: str) -> Cell | None:
        return next((cell for cell in reversed(self.cells) if defines(cell.text, function)), None)


def from_text(path: str, text: str) -> Code:
    """A script, or a notebook that was saved under a script's name."""
    if re.match(r'\s*\{\s*"(cells|nbformat|metadata)"', text):
        return from_notebook(path, text)
    python = _without_magics(text)
    return Code(path, (Cell(1, python),), had_magics=python != text)


def from_notebook(path: str, data: bytes | str) -> Code:
    texts = [re.sub(r"\r\n?", "\n", text) for text in _code_cells(data)]
    if sum(map(len, texts)) > MAX_SOURCE_BYTES:
        raise Refused("holds more than 1 MB of code")
    cells = []
    for number, text in enumerate(texts, start=1):
        if (magic := _CELL_MAGIC.match(text)) and magic[1] not in _RUN_PYTHON:
            continue
        # Such an import is legal at the top of any cell, but only at the top of a file.
        python = _without_magics(_FUTURE.sub("", text))
        cells.append(Cell(number, python, broken_line(python) is not None))
    if any("annotations" in line for text in texts for line in _FUTURE.findall(text)):
        cells.insert(0, Cell(0, "from __future__ import annotations"))
    return Code(path, tuple(cells), is_notebook=True)


def _code_cells(data: bytes | str) -> list[str]:
    try:
        notebook = _load_json(data)
        # Notebooks from before 2015 keep their cells in worksheets, and call the source `input`.
        sheets = notebook.get("worksheets") or [notebook]
        cells = [cell for sheet in sheets for cell in sheet["cells"] if cell["cell_type"] == "code"]
        texts = ["".join(cell.get("source") or cell.get("input") or "") for cell in cells]
        return [text.encode(errors="replace").decode().lstrip("\ufeff") for text in texts]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Refused("is damaged, or is not a Jupyter notebook") from None


def _load_json(data: bytes | str) -> Any:
    try:
        return json.loads(data, strict=False)
    except UnicodeDecodeError:
        assert isinstance(data, bytes)
        return json.loads(data.decode("cp1252", errors="replace"), strict=False)


def _without_magics(text: str) -> str:
    """Only lines that Python rejects are touched, so `% 2` in a bracket or a string is safe."""
    lines = text.split("\n")
    suspects = {number for number, line in enumerate(lines) if _MAGIC.match(line)}
    patience = _MOST_PARSED_CHARACTERS // (len(text) + 1000)
    while suspects and (broken := broken_line("\n".join(lines))) and broken - 1 in suspects:
        patience -= 1
        for number in [broken - 1] if patience > 0 else sorted(suspects):
            suspects.remove(number)
            _blank_magic(lines, number)
    return "\n".join(lines)


def _blank_magic(lines: list[str], number: int) -> None:
    indent = lines[number][: len(lines[number]) - len(lines[number].lstrip())]
    is_continued = lines[number].endswith("\\")
    lines[number] = f"{indent}pass" if indent else ""
    while is_continued and (number := number + 1) < len(lines):
        is_continued, lines[number] = lines[number].endswith("\\"), ""
