"""Reads a sheet as people save it: any separator, a title above the header, empty rows."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.classroom._people import words_of
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.source import decode

_SEPARATORS = ",;\t|"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_LAST_HEADER_ROW = 30
_YES, _NO = {"yes", "y", "true", "1", "x", "late"}, {"no", "n", "false", "0", "on time"}

_Lines = list[tuple[int, list[str]]]


def heading_key(heading: str) -> str:
    """`Full name`, `full_name` and `FULL NAME ` are one heading."""
    return "".join(words_of(heading))


@dataclass(frozen=True)
class Row:
    """`cells` are as they were saved, one for each of `keys`, the table's headings."""

    place: str
    keys: tuple[str, ...]
    cells: tuple[str, ...]

    def get(self, *keys: str) -> str:
        """The text under the first of these headings that has any."""
        cells = (self.cells[self.keys.index(key)] for key in keys if key in self.keys)
        return next(filter(None, map(_tidy, cells)), "")

    def yes_or_no(self, key: str) -> bool | None:
        word = self.get(key).casefold()
        if word not in (*_YES, *_NO, "", "unknown"):
            raise self.mistake(f"`{self.get(key)}` under `{key}` is unclear", "Write yes or no.")
        return True if word in _YES else False if word in _NO else None

    def mistake(self, cause: str, next_step: str) -> UserError:
        return UserError(f"{self.place}: {cause}.", next_step)


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    keys: tuple[str, ...]
    rows: list[Row]


def read_table(path: Path, is_header: Callable[[set[str]], bool], wanted: str) -> Table:
    """`is_header` is given a row's cells as heading keys. `wanted` names the columns in words."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", f"Give a CSV file with {wanted}.")
    readings = list(_workbook(path) if path.suffix.lower() in _WORKBOOKS else _text(path))
    found = [
        lines[start:]
        for lines in readings
        for start, (_, cells) in enumerate(lines[:_LAST_HEADER_ROW])
        if is_header(set(map(heading_key, cells)))
    ]
    if not found:
        first = next((", ".join(lines[0][1]) for lines in readings if lines), None)
        seen = f"It starts with `{first[:200]}`." if first else "It is empty."
        raise UserError(
            f"{path} has no header row that is understood. {seen}", f"It needs {wanted}."
        )
    # With the wrong separator, or in a title, there are fewer columns.
    (_, header), *lines = max(found, key=lambda lines: sum(map(bool, lines[0][1])))
    keys = tuple(map(heading_key, header))
    rows = []
    for number, cells in lines:
        row = Row(f"{path}, line {number}", keys, tuple((cells + [""] * len(keys))[: len(keys)]))
        if any(map(str.strip, cells[len(keys) :])):
            advice = "Put quotes round a cell that holds the separator, or save it from Excel."
            raise row.mistake("it has more cells than the header", advice)
        if tuple(map(heading_key, row.cells)) != keys:
            rows.append(row)
    return Table(tuple(header), keys, rows)


def _text(path: Path) -> Iterator[_Lines]:
    """The rows that each separator gives."""
    text = decode(path.read_bytes())
    if "\0" in text:
        raise UserError(f"{path} is not text.", "Save it as CSV, or give it its own extension.")
    for separator in _SEPARATORS:
        # An essay in a cell of Moodle's worksheet is longer than the default limit.
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        yield [(reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]


def _workbook(path: Path) -> Iterator[_Lines]:
    """The rows of each of its sheets."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names]
    except CalamineError as error:
        raise UserError(f"{path} cannot be read ({error}).", "Save it again, as CSV.") from None
    for sheet in sheets:
        rows = ([f"{c:.15g}" if isinstance(c, float) else str(c) for c in row] for row in sheet)
        yield [(number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row))]


def _tidy(cell: str) -> str:
    """Without what keeps a spreadsheet from reading it as a number or a formula."""
    text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", cell)).strip()
    return re.sub(r"""^="(.*)"$|^'(?=[-=+@\d])""", lambda match: match[1] or "", text)
