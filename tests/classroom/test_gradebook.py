"""Rosters and marks as people save them, and the sheets that come of them. Nothing is graded."""

import contextlib
import csv
import errno
import io
import zipfile
from dataclasses import replace

import pytest
from classroom.downloads import FILE, KATA, write_files

from jaxcrimes.classroom import Policy, Request
from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._plan import Plan
from jaxcrimes.classroom._results import Item, Result
from jaxcrimes.classroom.outputs._folder import _cannot_write
from jaxcrimes.classroom.outputs._sheets import SHEETS, sheet_notices
from jaxcrimes.course import load_course
from jaxcrimes.errors import UserError
from jaxcrimes.records import Verdict

CANVAS = [f"aa_101_1_{FILE}", f"müllerb_LATE_102_2_{FILE}"]
MOODLE = [f"{who}_assignsubmission_file/{FILE}" for who in ("Student A_11", "Student B_12")]
WORKSHEET = """\
Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)","Feedback comments"
"Participant 11","Student A","Submitted for grading - -",,100.00,-,"<p>Earlier  words</p>"
"Participant 12","Student B","Submitted for grading - 2 hours late - -",,100.00,-,
"Participant 13",=cmd(),"No submission - Assignment is overdue by: 1 day",,100.00,-,
"Participant 14","Student D","Submitted for grading",50.00,100.00,"Monday, 5 January 2026",
"""


@pytest.fixture
def book(tmp_path):
    """The gradebook of a download in which every answer passes."""

    def book(names, roster=None, marks=None, suffix=".csv", **policy):
        write_files(tmp_path / "class", dict.fromkeys(names, ""))
        given = {key: data for key, data in {"roster": roster, "marks": marks}.items() if data}
        write_files(tmp_path, {key + suffix: data for key, data in given.items()})
        paths = {key: tmp_path / (key + suffix) for key in given}
        course = load_course(KATA.folder.parent)
        request = Request(tmp_path / "out", course, tmp_path / "class", **paths)
        with contextlib.ExitStack() as stack:
            plan = Plan(replace(request, policy=Policy(**policy)), stack)
        passed = Verdict(KATA.id, FILE, "passed", 10, 10, ())
        results = [
            Result(each.person, (Item(KATA, FILE, passed, late=each.arrivals[-1].late),))
            for each in plan.ledger.students
        ]
        return Gradebook.of(plan.assignment, plan.ledger.policy, results)

    return book


def rows(book, name):
    return list(csv.reader(io.StringIO(SHEETS[name](book).decode("utf-8-sig"), newline="")))


def scores(book):
    return {result.person.name: result.score for result in book.results}


def workbook(*table):
    cells = (
        "".join(
            f'<table:table-cell office:value-type="float" office:value="{cell}"/>'
            if isinstance(cell, int | float)
            else f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p>'
            "</table:table-cell>"
            for cell in row
        )
        for row in table
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a><table:table table:name="S">{body}</table:table></a>')
    return buffer.getvalue()


@pytest.mark.parametrize(
    "marks",
    [
        "id,kata,score,comment\n102,2,7.5,Bien jugé\n",
        'Name, Kata, Score, Comment\r\n"Müller, B", 02, 7.50, Bien jugé\r\n'.encode("cp1252"),
        "```\nid,kata,score,comment\n102,2,7.5E+00,Bien jugé\n```\n",
        "sep=;\nMarks, week 1;;;\n;;;\nID;kata;score;comment\n102,0;Kata 2;7,5;Bien jugé\n;;;\n",
        "comment\tscore\tname\nBien jugé\t75%\tB MULLER\n\t\taa\n".encode("utf-16"),
        '\ufeffname,id,kata,score,comment\nmüllerb,="0102",branching,15/20,Bien jugé\n',
    ],
)
def test_marks_are_read_however_they_were_saved(marks, book):
    marked = book(CANVAS, marks=marks)
    assert scores(marked) == {"aa": 10, "müllerb": 7.5}
    assert marked.results[1].comments == ["Kata 2: Bien jugé"]


def test_a_workbook_is_read(book):
    marks = workbook(["id", "kata", "score"], [102, 2, 7.5])
    assert scores(book(CANVAS, marks=marks, suffix=".ods")) == {"aa": 10, "müllerb": 7.5}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("aaa,,2,5", "line 2: there is no student aaa. Did you mean `aa`?"),
        ("aa,102,2,5", "could be aa (101) or müllerb (102)"),
        ("aa,,9,5", "there is no kata `9`"),
        ("aa,,2,75", "more than kata 2 is worth"),
        ("aa,,2,-1", "not a number"),
        ("aa,,2,nan", "not a number"),
        ("aa,,2,1,000", "more cells than the header"),
        ('aa,,2,"1,000"', "not a number"),
        (",,2,5", "names no student"),
        (",1.02E+11,2,5", "lost its last digits"),
        ("aa,,2,5\n,101,2,6", "line 3: aa (101) has another mark"),
    ],
)
def test_a_mark_that_is_unclear_is_refused(lines, cause, book):
    with pytest.raises(UserError) as refusal:
        book(CANVAS, marks=f"name,id,kata,score\n{lines}\n")
    assert cause in str(refusal.value)


@pytest.mark.parametrize("marks", ["name,kata 2,score\naa,5,5", "name,pts,comment\naa,5,Good"])
def test_scores_under_another_heading_are_not_dropped(marks, book):
    with pytest.raises(UserError, match="seems to have scores under"):
        book(CANVAS, marks=marks)


def test_a_late_column_waives_or_sets_the_penalty(book):
    marks = "id,late\n101,yes\n102,no\n"
    assert scores(book(CANVAS, marks=marks, late_penalty=25)) == {"aa": 7.5, "müllerb": 10}


def test_unknown_lateness_is_said_and_costs_nothing(book):
    moodle = book(MOODLE, late_penalty=25)
    assert [row[2:5] for row in rows(moodle, "grades.csv")[1:]] == [["unknown", "10", "10"]] * 2
    assert "Lateness is unknown for 2" in next(sheet_notices(moodle))
    assert rows(moodle, "moodle.csv")[:2] == [
        ["Identifier", "Full name", "Grade", "Last modified (grade)"],
        ["Participant 11", "Student A", "10", "-"],
    ]


def test_moodles_worksheet_is_filled_in(book):
    marks = "name,comment\nStudent B,x < 1\n"
    filled = rows(book(MOODLE, WORKSHEET, marks, late_penalty=25), "moodle.csv")
    expected = list(csv.reader(io.StringIO(WORKSHEET)))
    expected[1][3], expected[2][3], expected[2][6] = "100", "75", "x &lt; 1"
    expected[3][1], expected[3][3] = "'=cmd()", "0"
    # Moodle has work of theirs that was not downloaded, and leaves a blank grade alone.
    expected[4][3] = ""
    assert (filled[0], sorted(filled[1:])) == (expected[0], expected[1:])


def test_a_worksheet_whose_maximum_is_unclear_is_refused(book):
    with pytest.raises(UserError, match="line 2: the maximum grade `n/a`"):
        book(MOODLE, WORKSHEET.replace("100.00", "n/a"))


def test_moodles_gradebook_matches_by_name_and_not_by_its_own_numbers(book):
    export = "First name,Last name,ID number,Email address\nStudent,A,12,a@x.example\n"
    enrolled = book(MOODLE, export + "Student,B,,b@x.example\nStudent,C,11,c@x.example\n")
    assert scores(enrolled) == {"Student A": 10, "Student B": 10, "Student C": 0}
    assert [row[0] for row in rows(enrolled, "moodle.csv")[1:]] == [
        "Participant 11",
        "Participant 12",
    ]


def test_folders_named_by_login_get_their_canvas_ids(book):
    export = "Student,ID,SIS Login ID,Section\n'A, A',101,aa1@x.example,S\n".replace("'", '"')
    assert rows(book(["aa1/a.py"], export, out_of=15), "canvas.csv")[1:] == [
        ["Points Possible", "", "", "", "", "15"],
        ["A, A", "101", "", "aa1@x.example", "S", "15"],
    ]


def test_a_plain_list_of_canvas_ids_gives_the_absent_a_zero_there(book):
    listed = book(CANVAS, "id\n101\n102\n103\n")
    assert [row[1::4] for row in rows(listed, "canvas.csv")[2:]] == [
        ["103", "0"],
        ["101", "10"],
        ["102", "10"],
    ]


def test_namesakes_are_never_guessed_between(book):
    enrolled = book(["Student A/a.py", "b/a.py"], "name,id\nStudent A,1\nStudent A,2\nb,3\n")
    (submission,) = (r for r in enrolled.results[1:] if r.handed_in)
    assert "Student A (1) or Student A (2)" in submission.review[0]


def test_members_of_a_group_get_no_zero_in_canvas(book):
    export = "Student,ID,Section\nStudent A,101,S\nStudent B,102,S\n"
    groups = book([f"team_1_101_9001_{FILE}"], export)
    assert [row[1::4] for row in rows(groups, "canvas.csv")[2:]] == [["101", "10"]]
    assert "groups" in groups.notices[0]


def test_an_assignment_that_the_gradebook_lacks_is_refused(book):
    with pytest.raises(UserError, match=r"Did you mean `Homework 1`\?"):
        book(CANVAS, "Student,ID,Section,Homework 1 (7)\naa,101,S,\n", column="Homework1")


def test_no_sheet_holds_a_formula(book):
    roster = "Student,ID,SIS User ID,Section\n@aa,101,+1,x;=1\n=b,5,-5,\n"
    hostile = book(CANVAS[:1], roster, "id,comment\n101,=1+1\n", column="-x")
    cells = [
        cell for name in ("grades.csv", "canvas.csv") for r in rows(hostile, name) for cell in r
    ]
    assert {"'@aa", "'+1", "x;'=1", "'=b", "'-5", "'=1+1", "'-x"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_a_sheet_that_cannot_be_replaced_may_be_open_in_excel(tmp_path):
    denied = PermissionError(errno.EACCES, "Access is denied", "draft.tmp")
    message = str(_cannot_write(tmp_path / "grades.csv", denied))
    assert "grades.csv: Access is denied. If it is open in Excel" in message
