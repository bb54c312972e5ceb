"""What the sheets for Canvas and Moodle give, and what they leave alone. Nothing is graded."""

import csv
import dataclasses
import io
import json
import shutil

import pytest
from classroom.downloads import FILE, KATA, write_files

from jaxcrimes.classroom import Assignment, Policy
from jaxcrimes.classroom._enrolment import rows_of
from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom._results import Item, Result
from jaxcrimes.classroom.intake import ClassList, Mark, open_download, read_roster
from jaxcrimes.classroom.outputs import sheet_notices, without_overwriting
from jaxcrimes.classroom.outputs._sheets import SHEETS
from jaxcrimes.course import load_course
from jaxcrimes.errors import UserError
from jaxcrimes.records import Verdict, from_json, to_json

NAMES = ("One", "Two", "Three", "Four")
ONE, TWO = f"onestudent_101_1_{FILE}", f"twostudent_102_2_{FILE}"
SUBMITTED = "Submitted for grading"


def as_csv(*lines):
    csv.writer(text := io.StringIO()).writerows(lines)
    return text.getvalue()


def gradebook(*grades, points="10.00"):
    return as_csv(
        ["Student", "ID", "SIS Login ID", "Section", "Quiz (1)", "HW (2)"],
        ["    Points Possible", "", "", "", "10.00", points],
        *([f"{NAMES[i]}, Student", 101 + i, f"s{i}", "A", "10", g] for i, g in enumerate(grades)),
    )


def worksheet(*students, limit=("Maximum Grade", "10.00")):
    """Each student is a status, a group and a grade."""
    return as_csv(
        ["Identifier", "Full name", "Status", "Group", "Grade", limit[0], "Last modified (grade)"],
        *(
            [f"Participant {i + 1}", f"Student {NAMES[i]}", *cells, limit[1], "-"]
            for i, cells in enumerate(students)
        ),
    )


def folder(name):
    return f"{name}_assignsubmission_file/{FILE}"


def score_for(who, score):
    return (Mark(Person(who), KATA.id, score),)


@pytest.fixture
def run(tmp_path):
    """Takes whether each file passes, and leaves the sheets as a real run would."""
    out, assignment = tmp_path / "out", Assignment(load_course(KATA.folder.parent), (KATA,), 30)

    def run(passes, roster=None, **policy):
        shutil.rmtree(tmp_path / "class", ignore_errors=True)
        write_files(tmp_path / "class", {name: "x" * ok for name, ok in passes.items()})
        roster = roster and read_roster(write_files(tmp_path, {"r.csv": roster}) / "r.csv")
        policy = Policy(**{"column": "HW", "roster": roster, **policy})
        with open_download(tmp_path / "class") as download:
            results = [result_of(student) for student in download.students]
        book = without_overwriting(Gradebook.of(assignment, policy, results), out)
        if out.exists():
            kept = out / f"earlier/run.{len([*out.glob('earlier/*')]) + 1}"
            shutil.copytree(out, kept, ignore=shutil.ignore_patterns("earlier"))
        totals = [{"id": r.person.id, "score": r.score, "max_score": 10} for r in book.results]
        write_files(out, {name: sheet(book) or "" for name, sheet in SHEETS.items()})
        write_files(out, {"results.json": json.dumps({"students": totals})})
        return book

    def result_of(student):
        path = student.files[0][1].path
        passed = bool((path / FILE if path.is_dir() else path).read_text())
        verdict = Verdict(KATA.id, FILE, "passed" if passed else "failed", 10 * passed, 10, ())
        return Result(student.person, (Item(KATA, FILE, verdict, late=student.late),))

    return run


def imported(book):
    """The grade that the sheet to import gives each id."""
    if sheet := SHEETS["canvas.csv"](book):
        return {row[1]: row[-1] for row in list(csv.reader(io.StringIO(sheet.decode())))[2:]}
    rows = csv.DictReader(io.StringIO(SHEETS["moodle.csv"](book).decode()))
    return {row["Identifier"].split()[-1]: row["Grade"] for row in rows if row["Grade"]}


def review(book, id):
    return " ".join(next(result for result in book.results if result.person.id == id).review)


@pytest.mark.parametrize("grade", ["EX", "ex", "7.00", "7,50", "0.00", "10.00", "-1", "B+", "N/A"])
def test_a_grade_in_canvas_stays_whether_or_not_work_was_handed_in(grade, run):
    for _ in range(2):
        book = run({ONE: True, TWO: True}, gradebook("", grade, grade, ""))
        assert imported(book) == {"101": "10", "104": "0"}
        assert all("`--marks`" in review(book, id) for id in ("102", "103"))


@pytest.mark.parametrize("who", ["twostudent", "Student Two", "Two, Student", "s1", "102"])
def test_a_mark_under_any_name_overrules_it(who, run):
    marks = (Mark(Person(who, who if who.isdigit() else None), KATA.id, 4),)
    book = run({TWO: True}, gradebook("EX", "EX"), marks=marks)
    assert imported(book) == {"102": "4"}
    assert book.results[1].person.label == "Two, Student (102)"
    assert "replace the EX" in next(sheet_notices(book))


def test_a_regrade_replaces_our_own_grade_however_old(run):
    run({ONE: False, TWO: True}, gradebook("", "", points="25"), marks=score_for("s0", 3.333))
    run({ONE: False, TWO: False}, gradebook("", "", points="25"))
    book = run({ONE: True, TWO: False}, gradebook("8.33", "8.33", points="25"))
    assert imported(book) == {"101": "25"}


def test_a_grade_for_another_assignment_is_not_ours(run):
    run({ONE: True}, gradebook(""), column="Quiz")
    assert imported(run({ONE: False}, gradebook("10.00"))) == {}


def test_a_grade_that_was_typed_into_our_sheet_is_not_ours(run, tmp_path):
    run({ONE: False, TWO: False}, gradebook("", ""))
    path = tmp_path / "out/canvas.csv"
    path.write_text(path.read_text().replace("s0,A,0", "s0,A,6"))
    for _ in range(2):
        assert imported(run({ONE: True, TWO: True}, gradebook("6.00", "0.00"))) == {"102": "10"}


def test_moodle_keeps_a_grade_by_hand_and_replaces_ours_as_it_rounded_it(run):
    def sheet(*grades):
        return worksheet(*([SUBMITTED, "", g] for g in grades), limit=("Maximum grade", "10.0"))

    files = {folder("Student One_1"): True, folder("Student Two_2"): True}
    run(files, sheet("", ""), marks=score_for("Student One", 6.67))
    assert imported(run(files, sheet("6.7", "6.7"))) == {"1": "10"}


def test_a_locked_grade_is_left_alone(run):
    locked = "Identifier,Grade,Grade can be changed\nParticipant 1,,No\nParticipant 2,,Yes\n"
    book = run({folder("Participant_1"): True, folder("Participant_2"): True}, locked)
    assert (imported(book), "locked" in review(book, "1")) == ({"2": "10"}, True)


@pytest.mark.parametrize("name", ["team1", "owls", "teamone", "one", "onestudenttwostudent"])
def test_one_group_in_canvas_spares_everyone_absent_a_zero(name, run):
    others = {f"threestudent_103_3_{FILE}": True, f"studentfour_104_4_{FILE}": False}
    book = run({f"{name}_101_1_{FILE}": True} | others, gradebook("", "", "", ""))
    assert imported(book) == {"101": "10", "103": "10", "104": "0"}
    assert f"partner in {name} (101)" in review(book, "102")


@pytest.mark.parametrize("name", [f"anon_x1_5_{FILE}", f"team9_999_5_{FILE}"])
def test_one_submission_of_unknown_owner_does_so_too(name, run):
    assert "103" not in imported(run({ONE: True, TWO: True, name: True}, gradebook("", "", "")))


def test_canvas_with_split_names(run):
    export = as_csv(
        ["LastName", "FirstName", "ID", "SIS Login ID", "Section", "HW (2)"],
        ["", "", "", "", "", "Manual Posting"],
        ["    Points Possible", "", "", "", "", "25,00"],
        ["One", "Student", 101, "s0", "A", ""],
        ["Two", "Student", 102, "s1", "A", "EX"],
        ["Student", "Test", 103, "s2", "A", ""],
    )
    book = run({ONE: True}, export)
    assert imported(book) == {"101": "25"}
    assert [result.person.name for result in book.results] == ["One, Student", "Two, Student"]


def test_a_list_with_two_names_and_a_section_is_not_canvas(tmp_path):
    write_files(tmp_path, {"r.csv": "Last name,First name,ID,Section\nOne,Student,s0,A\n"})
    assert read_roster(tmp_path / "r.csv").students[0].person.system == "plain"


@pytest.mark.parametrize(
    ("group", "name"),
    [
        ("Team A", "Team A_1"),
        ("R&D_1: Owls", "Ramp;D 1 Owls_4"),
        ("Student One", "Student One_1"),
        ("Default group", "Default group"),
    ],
)
def test_each_member_of_a_moodle_group_gets_its_mark(group, name, run):
    sheet = worksheet(*([SUBMITTED, team, ""] for team in ("Team B", group, group, "Team B")))
    book = run({folder(name): True, folder("Team B_2"): False}, sheet)
    assert imported(book) == {"1": "0", "2": "10", "3": "10", "4": "0"}
    assert len(book.results) == 4


@pytest.mark.parametrize("groups", [("Owls", "Owls"), ("Team_A", "Team A"), ("", "")])
def test_a_groups_number_is_never_taken_for_a_participants(groups, run):
    book = run({folder("Team A_1"): True}, worksheet(*([SUBMITTED, g, ""] for g in groups)))
    assert imported(book) == {}


def test_an_older_moodle_gives_each_member_a_folder(run):
    sheet = worksheet(*[[SUBMITTED, "Team A", ""]] * 3)
    files = {folder("Team A-Student One_1"): True, folder("Team A-Participant_2"): True}
    assert imported(run(files, sheet)) == {"1": "10", "2": "10"}


def test_a_mark_for_a_group_does_not_go_to_the_participant_with_its_number(run):
    sheet = worksheet([SUBMITTED, "Team B", ""], [SUBMITTED, "Team A", ""])
    marks = (Mark(Person("Team A", "1", "Moodle"), KATA.id, 5),)
    book = run({folder("Team A_1"): True, folder("Team B_2"): False}, sheet, marks=marks)
    assert imported(book)["1"] == "0"


@pytest.mark.parametrize("names", [("Team A_1", "Night Owls_2"), ("Owls_1", "Foxes_2")])
def test_groups_get_no_grade_without_a_worksheet(names, run):
    book = run(dict.fromkeys(map(folder, names), True))
    assert imported(book) == {}
    assert "`--roster`" in review(book, "2")


def test_a_scale_gets_no_points(run):
    sheet = worksheet([SUBMITTED, "", ""], ["No submission", "", ""], limit=("Scale", "0\n10"))
    book = run({folder("Student One_1"): True}, sheet, out_of=10)
    assert imported(book) == {}
    assert "scale" in next(sheet_notices(book))


def test_a_draft_can_be_late(run):
    draft = "Draft (not submitted)"
    statuses = f"{draft} - 2 hours late", draft, "Reopened", "No submission - overdue by: 1 day"
    files = {folder("Student One_1"): True, folder("Student Two_2"): True}
    book = run(files, worksheet(*([status, "", ""] for status in statuses)))
    rows = rows_of([Person("Student One", "1", "Moodle")], book.policy.roster)
    assert [student.late for student in rows[0]] == [True]
    assert imported(book) == {"1": "10", "2": "10", "4": "0"}
    assert "draft" in review(book, "2")


@pytest.mark.parametrize(
    "lines",
    [
        "ID,Vollständiger Name,Bewertung,Zuletzt geändert (Bewertung)\nTeilnehmer/in1,A B,,-",
        "ID,氏名,評定,最終更新日時 (評定)\n参加者1,A B,,-",
        "Identifiant,Nom complet,Note,Dernière modification (note)\nParticipant1,A B,,-",
        "Identifier,Full name,Mark,Last modified (mark)\nParticipant 1,A B,,-",
    ],
)
def test_a_worksheet_in_another_language_is_refused(lines, run):
    with pytest.raises(UserError, match="English"):
        run({folder("A B_1"): True}, lines)


def test_a_stored_roster_without_grades_loads_and_asks_for_a_fresh_export(run):
    book = run({ONE: True}, gradebook(""))
    stored = json.loads(json.dumps(to_json(book.policy.roster)))
    assert from_json(ClassList, stored) == book.policy.roster
    del stored["students"][0]["grades"]
    book.policy = dataclasses.replace(book.policy, roster=from_json(ClassList, stored))
    assert "fresh gradebook export" in next(sheet_notices(book))


def test_a_later_submission_has_a_larger_number(tmp_path):
    canvas = ["a_101_7_x.py", "a_101_12_y.py", "team_1_102_9_x.py", "b_103_text.html"]
    blackboard = [f"HW_a_attempt_2026-01-0{day}-10-00-00_x.py" for day in (5, 6)]
    for names, orders in (canvas, [12, None, 9]), (blackboard, [20260106100000]):
        with open_download(write_files(tmp_path / names[0], dict.fromkeys(names, ""))) as download:
            assert [student.order for student in download.students] == orders
