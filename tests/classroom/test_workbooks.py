"""Marks and rosters in Excel and OpenDocument workbooks."""

import zipfile

import openpyxl
import pytest
import xlwt
from classroom.downloads import KATA

from jaxcrimes.classroom.intake import read_marks, read_roster
from jaxcrimes.course import load_course
from jaxcrimes.errors import UserError

HEADER = ["name", "kata", "score"]


def cells_of(rows):
    """A cell is given as a value, or as a value and its format."""
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            value, style = cell if isinstance(cell, tuple) else (cell, "General")
            if value is not None:
                yield y, x, value, style


def write_xlsx(path, tabs):
    book = openpyxl.Workbook()
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for y, x, value, style in cells_of(rows):
            sheet.cell(y + 1, x + 1, value).number_format = style
    book.save(path)


def write_xls(path, tabs):
    book = xlwt.Workbook()
    for name, rows in tabs.items():
        sheet = book.add_sheet(name)
        for y, x, value, style in cells_of(rows):
            sheet.write(y, x, value, xlwt.easyxf(num_format_str=style))
    book.save(path)


def write_ods(path, tabs):
    def cell(value):
        if value is None:
            return '<table:table-cell table:number-columns-repeated="2"/>'
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        kind, value = ("percentage", value[0]) if isinstance(value, tuple) else ("float", value)
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    def row(cells):
        count = f'table:number-rows-repeated="{1 if cells else 3}"'
        return f"<table:table-row {count}>{''.join(map(cell, cells or [None]))}</table:table-row>"

    tables = (
        f'<table:table table:name="{name}">{"".join(map(row, rows))}</table:table>'
        for name, rows in tabs.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<a>{''.join(tables)}</a>")


WRITERS = {".xlsx": write_xlsx, ".xls": write_xls, ".ods": write_ods}


@pytest.fixture
def workbook(tmp_path):
    def workbook(tabs, suffix=".xlsx"):
        WRITERS[suffix](path := tmp_path / f"book{suffix}", tabs)
        return path

    return workbook


def scores_in(path):
    marks = read_marks(path, load_course(KATA.folder.parent), [KATA])
    return {mark.person.name: mark.score for _, mark in marks}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_tab_counts_and_a_percentage_is_one(suffix, workbook):
    tabs = {
        "Notes": [["Marked in week 3"], ["By", "the tutors"]],
        "Monday": [[], [None, *HEADER], [], [None, "a", 2, (0.75, "0%")], [None, "b", 2, 0.75]],
        "Class": [["name", "id"], ["a", 101]],
        "# Rubric": [["Right idea", 5]],
        "Kata 2": [["score", "name"], [(1, "0.00%"), "c"], [(0.07, "0%"), "d"]],
    }
    assert scores_in(workbook(tabs, suffix)) == {"a": 7.5, "b": 0.75, "c": 10, "d": 0.7}


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
@pytest.mark.parametrize(
    ("cell", "score"),
    [((5, '0"%"'), 0.5), ((5, "0\\%"), 0.5), ((5, "0_%"), 5), ((0.5, "[Blue]0.0\\ %"), 5)],
)
def test_a_cell_counts_as_it_is_shown(cell, score, suffix, workbook):
    assert scores_in(workbook({"Marks": [HEADER, ["a", 2, cell]]}, suffix)) == {"a": score}


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("More", [["b", 2, 5]], "tab `More` has no header row"),
        ("More", [["name", "pts"], ["b", 5]], "tab `More` has no header row"),
        ("More", [HEADER, ["b", 2, "#DIV/0!"]], "tab `More`, line 2: the score `#DIV/0!`"),
        ("More", [HEADER, ["b", 2, (7.5, "0%")]], "`750%` is more than"),
        ("Kata 9", [["name", "score"], ["b", 5]], "no kata `9`"),
        ("Hidden", [HEADER, ["b", 2, 5]], "tab `Hidden` is hidden"),
    ],
)
def test_a_tab_that_is_unclear_is_refused(name, rows, cause, workbook):
    with pytest.raises(UserError) as refusal:
        scores_in(workbook({"Marks": [HEADER, ["a", 2, 5]], name: rows}))
    assert cause in str(refusal.value)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_damaged_workbook_is_refused(suffix, workbook):
    path = workbook({"Marks": [HEADER]}, suffix)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UserError, match="cannot be read"):
        scores_in(path)


def test_a_roster_holds_each_student_of_each_tab_once(workbook):
    tabs = {
        "Late": [["name", "late"], ["Student B", "yes"]],
        "A": [["name", "id"], ["Student A", 1], ["Student B", 2]],
        "B": [["id", "name"], [3, "Student A"], [1, "Student A"]],
    }
    students = read_roster(workbook(tabs)).students
    assert {student.person.label: student.late for student in students} == {
        "Student A (1)": None,
        "Student B (2)": True,
        "Student A (3)": None,
    }


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["name"], ["b"]], "has other columns"),
        ([["Student", "ID", "Section", "HW (2)"], ["a", 1, "A", "EX"]], "earlier row that differs"),
    ],
)
def test_tabs_that_disagree_with_an_export_are_refused(rows, cause, workbook):
    export = [["Student", "ID", "Section", "HW (2)"], ["a", 1, "A"]]
    with pytest.raises(UserError, match=cause):
        read_roster(workbook({"Export": export, "More": rows}))
