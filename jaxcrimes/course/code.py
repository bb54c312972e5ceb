"""A script or a notebook, as plain Python with the same lines."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from jaxcrimes.course._learner_file import MAX_SOURCE_BYTES
from jaxcrimes.course.syntax import broken_line, defines
from jaxcrimes.source import decode

MAX_NOTEBOOK_BYTES = 50_000_000
_MAGIC = re.compile(
    r"([ \t]*)(?:[%!?]\S|[%!] +[a-z]|[\w, ]+= *[%!]|[\w.]+\?\??\s*$|pip3? install )"
)
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_RUN_PYTHON = {"time", "timeit", "capture", "prun", "writefile", "file", "python", "kata"}
_COLAB_MARK = "# Commented out IPython magic to ensure Python compatibility."
# It takes the line break on each side, which `Code.source` puts back.
_COMMENTED_CELL = re.compile(
    rf"(?<={re.escape(_COLAB_MARK)})\n((?:# *\n)*# %%(?:{'|'.join(_RUN_PYTHON)})\b.*(?:\n#.*)*)\n?"
)
_RUN = re.compile(r"%run +(.+)")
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
    """`path` is relative to the student's hand-in. A script is one cell, unless Colab wrote it."""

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
            if self.is_notebook
            else "A cell that Colab commented out was left out: it has a syntax error."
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
    # Colab's "Download .py" comments out what it takes for IPython: a line, or a whole cell.
    text, is_from_colab = re.subn(rf"(?m)^{re.escape(_COLAB_MARK)}[^\S\n]*$", _COLAB_MARK, text)
    cells, had_magics = [], False
    for number, part in enumerate(_COMMENTED_CELL.split(text), start=1):
        if number % 2:
            part = re.sub(r"(?m)^# (?=%run )", "", part) if is_from_colab else part
            cells.append(Cell(number, _without_magics(part)))
            had_magics |= cells[-1].text != part
        else:
            python = cell_as_python(re.sub(r"(?m)^# ?", "", part))
            cells.append(Cell(number, python, broken_line(python) is not None))
    return Code(path, tuple(cells), had_magics=had_magics)


def from_notebook(path: str, data: bytes | str) -> Code:
    texts = [re.sub(r"\r\n?", "\n", text) for text in code_cells(data)]
    if sum(map(len, texts)) > MAX_SOURCE_BYTES:
        raise Refused("holds more than 1 MB of code")
    cells = []
    for number, text in enumerate(texts, start=1):
        if not is_python_cell(text):
            continue
        # Such an import is legal at the top of any cell, but only at the top of a file.
        python = cell_as_python(_FUTURE.sub("", text))
        cells.append(Cell(number, python, broken_line(python) is not None))
    if any("annotations" in line for text in texts for line in _FUTURE.findall(text)):
        cells.insert(0, Cell(0, "from __future__ import annotations"))
    return Code(path, tuple(cells), is_notebook=True)


def is_python_cell(text: str) -> bool:
    """False if a magic such as `%%bash` heads it."""
    magic = _CELL_MAGIC.match(text)
    return magic is None or magic[1] in _RUN_PYTHON


def code_cells(data: bytes | str) -> list[str]:
    try:
        notebook = json.loads(data if isinstance(data, str) else decode(data), strict=False)
        # Notebooks from before 2015 keep their cells in worksheets, and call the source `input`.
        sheets = notebook.get("worksheets") or [notebook]
        cells = [cell for sheet in sheets for cell in sheet["cells"] if cell["cell_type"] == "code"]
        texts = ["".join(cell.get("source") or cell.get("input") or "") for cell in cells]
        return [text.encode(errors="replace").decode().lstrip("\ufeff") for text in texts]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Refused("is damaged, or is not a Jupyter notebook") from None


def cell_as_python(text: str) -> str:
    """Jupyter also runs a cell that is indented throughout."""
    python = _without_magics(text)
    first = re.search(r"(?m)^([ \t]*)(?!%%)[^#\s]", text)
    if first and first[1] and broken_line(python):
        return _without_magics(re.sub(rf"(?m)^{first[1]}", "", text))
    return python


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
    if run := _RUN.fullmatch(lines[number]):
        # As IPython writes it. The grader runs that file, and skips any other command.
        lines[number] = f"get_ipython().run_line_magic('run', {run[1].strip()!r})"
    else:
        lines[number] = f"{indent}pass" if indent else ""
    while is_continued and (number := number + 1) < len(lines):
        is_continued, lines[number] = lines[number].endswith("\\"), ""
