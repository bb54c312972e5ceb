"""Reads the tabs of an Excel or OpenDocument workbook as text."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from jaxcrimes.errors import UserError

# Calamine reads the values of every kind of workbook, but gives 75% as 0.75 and #N/A as nothing.
# So each kind has a reader for such cells, which gives their tab, row, column and true text.
_Corrections = Iterator[tuple[str, int, int, str]]

_LITERAL = re.compile(r'"[^"]*"|\\.')
_PADDING_OR_COLOUR = re.compile(r"[_*].|\[[^]]*]")


@dataclass(frozen=True)
class Tab:
    name: str
    is_hidden: bool
    rows: list[list[str]]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in _CORRECTIONS


def read_tabs(path: Path) -> list[Tab]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_path(path)
        corrections = {
            (tab, y, x): text for tab, y, x, text in _CORRECTIONS[path.suffix.lower()](path)
        }
        sheets = [
            (about, book.get_sheet_by_name(about.name).to_python(skip_empty_area=False))
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet
        ]
    # These libraries have no common error for a damaged file.
    except Exception as error:
        raise UserError(f"{path} cannot be read ({error}).", "Save it again, as CSV.") from None
    tabs = []
    for about, sheet in sheets:
        rows = [
            [corrections.get((about.name, y, x), _text(value)) for x, value in enumerate(row)]
            for y, row in enumerate(sheet)
        ]
        tabs.append(Tab(about.name, about.visible != SheetVisibleEnum.Visible, rows))
    return tabs


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _shown(value: float, number_format: str) -> str:
    """With the format's percent sign, if it shows one. One in quotes does not multiply by 100."""
    shown = _PADDING_OR_COLOUR.sub("", number_format)
    factor = 100 if "%" in _LITERAL.sub("", shown) else 1
    return f"{value * factor:.12g}%" if "%" in shown else _text(value)


def _in_xlsx(path: Path) -> _Corrections:
    import openpyxl

    # It warns of each feature that it could not save again.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for sheet in book.worksheets:
            # Some programs state a size that is too small.
            sheet.reset_dimensions()
            for y, row in enumerate(sheet.iter_rows()):
                for x, cell in enumerate(row):
                    if cell.data_type == "e":
                        yield sheet.title, y, x, str(cell.value)
                    elif isinstance(value := cell.value, int | float) and "%" in cell.number_format:
                        yield sheet.title, y, x, _shown(value, cell.number_format)


def _in_xls(path: Path) -> _Corrections:
    import xlrd

    book = xlrd.open_workbook(str(path), formatting_info=True, logfile=io.StringIO())
    for sheet in book.sheets():
        for y, row in enumerate(sheet.get_rows()):
            for x, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    yield sheet.name, y, x, xlrd.error_text_from_code[int(cell.value)]
                elif cell.ctype == xlrd.XL_CELL_NUMBER:
                    style = book.format_map[book.xf_list[sheet.cell_xf_index(y, x)].format_key]
                    yield sheet.name, y, x, _shown(float(cell.value), style.format_str or "")


def _in_ods(path: Path) -> _Corrections:
    """Here a percentage is a type of cell. One element can stand for many rows or columns."""
    found: list[tuple[str, int, int, str]] = []
    tab, rows, columns = "", range(0), range(0)

    def on_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal tab, rows, columns
        if name == "table:table":
            tab, rows = attributes["table:name"], range(0)
        elif name == "table:table-row":
            count = int(attributes.get("table:number-rows-repeated", 1))
            rows, columns = range(rows.stop, rows.stop + count), range(0)
        elif name in ("table:table-cell", "table:covered-table-cell"):
            count = int(attributes.get("table:number-columns-repeated", 1))
            columns = range(columns.stop, columns.stop + count)
            if attributes.get("office:value-type") == "percentage":
                text = _shown(float(attributes["office:value"]), "0%")
                found.extend((tab, y, x, text) for y in rows for x in columns)
            elif attributes.get("calcext:value-type") == "error":
                found.extend((tab, y, x, "#ERROR") for y in rows for x in columns)

    parser = expat.ParserCreate()
    parser.StartElementHandler = on_element
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)
    return iter(found)


_CORRECTIONS: dict[str, Callable[[Path], _Corrections]] = {
    ".xlsx": _in_xlsx,
    ".xlsm": _in_xlsx,
    ".xls": _in_xls,
    ".ods": _in_ods,
}
