"""Reads a sheet as people save it: any separator, a title above the header, empty rows."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.classroom._people import words_of
from jaxcrimes.classroom.intake._workbook import is_workbook, read_tabs
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.source import decode

_SEPARATORS = ",;\t|"
_LAST_HEADER_ROW = 30
_YES, _NO = {"yes", "y", "true", "1", "x", "late"}, {"no", "n", "false", "0", "on time"}

_Lines = list[tuple[int, list[str]]]
_HeaderTest = Callable[[set[str]], bool]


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
    """`tab` is its name in a workbook, and empty for a text file."""

    place: str
    tab: str
    header: tuple[str, ...]
    keys: tuple[str, ...]
    rows: list[Row]


def read_tables(
    path: Path, is_header: _HeaderTest, wanted: str, is_irrelevant: _HeaderTest = lambda _: False
) -> list[Table]:
    """The table in a text file, or that on each tab of a workbook.

    `is_header` is given a row's cells as heading keys, and so is `is_irrelevant`, which tells the
    header of a tab that can be passed over. `wanted` names the columns in words.
    """
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", f"Give a CSV file with {wanted}.")
    if not is_workbook(path):
        readings = list(_text(path))
        if not (lines := _from_the_header(readings, is_header)):
            raise _no_header(str(path), readings, f"It needs {wanted}.")
        return [_table(str(path), "", lines)]
    tables, readings = [], []
    to_skip = "To leave this tab out, start its name with `#`."
    for tab in (tab for tab in read_tabs(path) if not tab.name.startswith("#")):
        place = f"{path}, tab `{tab.name}`"
        readings.append(filled := _filled(enumerate(tab.rows, 1)))
        if lines := _from_the_header([filled], is_header):
            if tab.is_hidden:
                raise UserError(f"{place} is hidden, so it may not count.", f"Unhide it. {to_skip}")
            tables.append(_table(place, tab.name, lines))
        elif _holds_data(filled) and not _from_the_header([filled[:1]], is_irrelevant):
            raise _no_header(place, [filled], f"It needs {wanted}. {to_skip}")
    if not tables:
        raise _no_header(str(path), readings, f"It needs {wanted}.")
    return tables


def _from_the_header(readings: list[_Lines], is_header: _HeaderTest) -> _Lines:
    """The header and the lines below it, or nothing if there is no header."""
    found = [
        lines[start:]
        for lines in readings
        for start, (_, cells) in enumerate(lines[:_LAST_HEADER_ROW])
        if is_header(set(map(heading_key, cells)))
    ]
    # With the wrong separator, or in a title, there are fewer columns.
    return max(found, key=lambda lines: sum(map(bool, lines[0][1])), default=[])


def _holds_data(lines: _Lines) -> bool:
    """Notes stand in one column, or have no digits. Marks and ids do not."""
    rows = [[cell for cell in cells if cell.strip()] for _, cells in lines]
    return any(row[1:] and re.search(r"\d", "".join(row)) for row in rows)


def _no_header(place: str, readings: list[_Lines], advice: str) -> UserError:
    first = next((", ".join(lines[0][1]) for lines in readings if lines), None)
    seen = f"It starts with `{first[:200]}`." if first else "It is empty."
    return UserError(f"{place} has no header row that is understood. {seen}", advice)


def _table(place: str, tab: str, lines: _Lines) -> Table:
    (_, header), *lines = lines
    keys = tuple(map(heading_key, header))
    rows = []
    for number, cells in lines:
        row = Row(f"{place}, line {number}", keys, tuple((cells + [""] * len(keys))[: len(keys)]))
        if any(map(str.strip, cells[len(keys) :])):
            advice = "Put quotes round a cell that holds the separator, or save it from Excel."
            raise row.mistake("it has more cells than the header", advice)
        if tuple(map(heading_key, row.cells)) != keys:
            rows.append(row)
    return Table(place, tab, tuple(header), keys, rows)


def _text(path: Path) -> Iterator[_Lines]:
    """The rows that each separator gives."""
    text = decode(path.read_bytes())
    if "\0" in text:
        raise UserError(f"{path} is not text.", "Save it as CSV, or give it its own extension.")
    for separator in _SEPARATORS:
        # An essay in a cell of Moodle's worksheet is longer than the default limit.
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        yield _filled((reader.line_num, cells) for cells in reader)


def _filled(lines: Iterable[tuple[int, list[str]]]) -> _Lines:
    return [(number, cells) for number, cells in lines if any(map(str.strip, cells))]


def _tidy(cell: str) -> str:
    """Without what keeps a spreadsheet from reading it as a number or a formula."""
    text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", cell)).strip()
    return re.sub(r"""^="(.*)"$|^'(?=[-=+@\d])""", lambda match: match[1] or "", text)
