"""One class through a term, with the real program: resubmissions, regrades and marks.

Each test starts from a copy of one finished run, so that it grades only what it changes.
"""

import json
import shutil
from pathlib import Path

import filelock
import pytest
from classroom.downloads import (
    FILE,
    RIGHT,
    STARTER,
    WRONG,
    add_twin,
    scores_in,
    sheet,
    students_in,
    write_files,
)
from support import Terminal, squeezed

from jaxcrimes.authoring import start_pack

RELEASED = Path(__file__).parent.parent / "fixtures/format_1/class_canvas"
CLASS = {
    f"alice_101_1_{FILE}": RIGHT,
    f"bob_LATE_102_2_{FILE}": RIGHT,
    f"carol_103_3_{FILE}": WRONG,
    f"dave_104_4_{FILE}": STARTER,
}
GRADEBOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (77),Quiz (78),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,25.00,10.00,(read only)
"Alice, A",101,S1,a1,Section A,,9,90
"Bob, B",102,S2,b2,Section A,,9,90
"Carol, C",103,S3,c3,Section B,,9,90
"Erin, E",105,S5,e5,Section B,,9,90
"Student, Test",999,,0f3a,Section A,,,
"""


def grade(terminal, path, *flags, **options):
    words = "class", "grade", path, "--out", "out", "--course", "my pack", *flags
    said = terminal.run(*words, **options)
    return squeezed(said.stdout + said.stderr)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("term"))
    start_pack(terminal.folder / "my pack")
    write_files(terminal.folder / "class", CLASS)
    grade(terminal, "class", "--seed", "7")
    return terminal.folder


@pytest.fixture
def out(first_run, terminal):
    shutil.copytree(first_run, terminal.folder, dirs_exist_ok=True)
    return terminal.folder / "out"


def page_of(out, name):
    return (out / students_in(out)[name]["feedback"]).read_text(encoding="utf-8")


@pytest.mark.thorough
def test_a_feedback_page_gives_the_command_with_the_pack(out):
    assert "jaxcrimes grade FILE --seed 7 --course &#39;my pack&#39;" in page_of(out, "carol")


def test_an_update_merges_one_resubmission_and_lists_the_change(terminal, out):
    before = students_in(out)
    shutil.rmtree(out / ".resume")
    write_files(terminal.folder, {"dave/answers.py": RIGHT, "dave/helpers.py": ""})
    said = grade(terminal, "dave", "--update")
    assert "Marks that changed: 1 student dave (104): 0 -> 10 (kata 2: 0 -> 10) " in said
    assert "seed 7" in said
    after = students_in(out)
    assert after.pop("dave")["score"] == 10
    assert after == {name: before[name] for name in ("alice", "bob", "carol")}
    assert [row[-1] for row in sheet(out / "canvas.csv")[2:]] == ["10", "10", "0", "10"]
    assert len(list((out / "feedback").iterdir())) == 4
    assert students_in(out / "earlier/run.1") == before
    said = grade(terminal, f"class/dave_104_4_{FILE}", "--update")
    assert "the later one stands" in said
    assert scores_in(out)["dave"] == 10


def test_without_update_the_earlier_results_are_kept_whole(terminal, out):
    files = [path for path in out.rglob("*.*") if ".resume" not in path.parts]
    before = {path.relative_to(out): path.read_bytes() for path in files}
    said = grade(terminal, f"class/alice_101_1_{FILE}")
    assert "lacks 3 of the students" in said
    assert f"kept in {Path('out/earlier/run.1')}" in said
    assert scores_in(out) == {"alice": 10}
    assert {path: (out / "earlier/run.1" / path).read_bytes() for path in before} == before


def test_editing_a_lesson_regrades_nobody_and_keeps_no_copy(terminal, out):
    kata = terminal.folder / "my pack/02_parcel_price"
    for name, old in (("lesson.md", "parcel"), ("kata.toml", "Work out")):
        (kata / name).write_text((kata / name).read_text().replace(old, "something else", 1))
    assert "Resumed: 4 verdicts" in grade(terminal, "class")
    assert not (out / "earlier").exists()


@pytest.mark.thorough
def test_a_later_kata_joins_the_earlier_one_with_its_own_lateness(terminal, out):
    name, right = add_twin(terminal.folder / "my pack")
    write_files(terminal.folder / "second", {f"alice_LATE_101_9_{name}": right})
    grade(terminal, "second", "--update", "--katas", "2b", "--late-penalty", "20")
    assert scores_in(out) == {"alice": 18, "bob": 8, "carol": 0, "dave": 0}
    assert "in no download" in students_in(out)["bob"]["review"][0]
    said = grade(terminal, "second", "--update")
    assert "kata 2: this download has no answer, so the earlier one stands" in said
    assert "No mark changed" in said


def test_marks_reach_everything_and_survive_every_regrade(terminal, out):
    marks = "name,id,kata,score,comment\nCarol,,2,7.5,=close <b>enough</b>\n,104,,,See me\n"
    write_files(terminal.folder, {"marks.csv": marks})
    said = grade(terminal, "class", "--update", "--marks", "marks.csv")
    assert "carol (103): 0 -> 7.5" in said
    write_files(terminal.folder / "class", {f"carol_103_3_{FILE}": RIGHT})
    assert "Kept from the last run: your marks from marks.csv" in grade(terminal, "class")
    carol = students_in(out)["carol"]
    assert (carol["score"], carol["katas"][0]["grader_score"]) == (7.5, 10)
    assert "changed since you marked it" in carol["review"][0]
    row = sheet(out / "grades.csv")[3]
    assert (row[3:5], row[-1]) == (["7.5", "7.5"], "Kata 2: =close <b>enough</b>")
    assert sheet(out / "canvas.csv")[4][-1] == "7.5"
    assert "=close &lt;b&gt;enough" in page_of(out, "carol")
    assert "See me" in page_of(out, "dave")
    write_files(terminal.folder, {"marks.csv": marks.replace("2,7.5", "2,")})
    assert "7.5 -> 10" in grade(terminal, "class", "--update", "--marks", "marks.csv")


def test_a_canvas_gradebook_gives_rows_the_column_and_the_scale(terminal, out):
    write_files(terminal.folder, {"gradebook.csv": GRADEBOOK})
    flags = "--roster", "gradebook.csv", "--assignment", "homework 1", "--late-penalty", "10%"
    grade(terminal, "class", *flags, "--weights", "jit=1,values=3")
    expected = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1 (77)"],
        ["Points Possible", "", "", "", "", "25"],
        ["Alice, A", "101", "S1", "a1", "Section A", "25"],
        ["Bob, B", "102", "S2", "b2", "Section A", "22.5"],
        ["Carol, C", "103", "S3", "c3", "Section B", "6.25"],
        ["dave", "104", "", "", "", "0"],
        ["Erin, E", "105", "S5", "e5", "Section B", "0"],
    ]
    assert sheet(out / "canvas.csv") == expected
    assert "matches nobody" in students_in(out)["dave"]["review"][0]
    assert "Late: 10% off" in page_of(out, "Bob, B")
    # An update keeps all of those choices, and the row of one who had handed in nothing.
    write_files(terminal.folder / "late", {f"erine_LATE_105_5_{FILE}": RIGHT})
    assert "1 student Erin, E (105): 0 -> 9 " in grade(terminal, "late", "--update")
    expected[-1][-1] = "22.5"
    assert sheet(out / "canvas.csv") == expected


def test_a_verdict_that_depends_on_the_machine_is_flagged_and_tried_again(terminal, out, tmp_path):
    source = RIGHT.replace("RATE = 2.0", "from postal_rates import RATE")
    write_files(terminal.folder / "class", {f"dave_104_4_{FILE}": source})
    packages = write_files(tmp_path / "site-packages", {"other.py": ""})
    grade(terminal, "class", PYTHONPATH=str(packages))
    assert "postal_rates" in students_in(out)["dave"]["review"][0]
    write_files(packages, {"postal_rates.py": "RATE = 2.0"})
    assert "Resumed: 3 verdicts" in grade(terminal, "class", PYTHONPATH=str(packages))
    dave = students_in(out)["dave"]
    assert (dave["score"], dave["review"]) == (10, [])


@pytest.mark.thorough
def test_a_model_answer_that_fails_stops_the_run_and_the_autograder(terminal, out):
    before = (out / "results.json").read_bytes()
    write_files(terminal.folder, {"my pack/02_parcel_price/fixed.py": WRONG})
    assert "A model answer fails here" in grade(terminal, "class", status=1)
    assert (out / "results.json").read_bytes() == before
    words = "class", "gradescope", "--out", "a.zip", "--course", "my pack"
    assert "right at the allowance" in terminal.run(*words, status=1).stderr
    assert not (terminal.folder / "a.zip").exists()


def test_a_package_that_the_model_answer_lacks_gives_nobody_a_zero(terminal, out):
    source = RIGHT.replace("RATE = 2.0", "from postal_rates import RATE")
    write_files(terminal.folder, {"my pack/02_parcel_price/fixed.py": source})
    assert "postal_rates" in grade(terminal, "class", status=1)
    assert scores_in(out) == {"alice": 10, "bob": 10, "carol": None, "dave": None}


def test_a_busy_folder_is_refused(terminal, out):
    with filelock.FileLock(out / ".resume/lock"):
        assert "another run is grading into it" in grade(terminal, "class", status=1)


def test_a_failed_write_names_the_file_and_loses_no_change(terminal, out):
    before = students_in(out)
    (out / "report.html").unlink()
    (out / "report.html").mkdir()
    flags = "--update", "--late-penalty", "50"
    assert f"Cannot write {Path('out/report.html')}: " in grade(terminal, "class", *flags, status=1)
    (out / "report.html").rmdir()
    assert "bob (102): 10 -> 5 (5 off for lateness)" in grade(terminal, "class", *flags)
    (kept,) = (out / "earlier").iterdir()
    assert (students_in(kept), sheet(kept / "canvas.csv")[3][-1]) == (before, "10")


def test_an_update_with_another_pack_or_damaged_results_is_refused(terminal, out):
    words = "class", "grade", "class", "--out", "out", "--update"
    assert "are of the pack my pack" in terminal.run(*words, status=2).stderr
    (out / "results.json").write_text("{}")
    assert "is damaged" in grade(terminal, "class", "--update", status=1)


def test_results_and_a_pack_of_the_first_release_are_updated(terminal):
    out = shutil.copytree(RELEASED / "out", terminal.folder / "out")
    shutil.copytree(RELEASED / "my-pack", terminal.folder / "my pack")
    before = json.loads((out / "results.json").read_text())["students"]
    write_files(terminal.folder / "late", {f"studentc_LATE_103_9_{FILE}": RIGHT})
    said = grade(terminal, "late", "--update", "--late-penalty", "10")
    assert "1 student studentc (103): 0 -> 9 " in said
    assert "edited" not in said
    for old in (student for student in before if student["name"] != "studentc"):
        new = students_in(out)[old["name"]]
        assert all(new[key] == old[key] for key in old.keys() - {"katas"})
        assert [c["message"] for c in new["katas"][0]["checks"]] == [
            c["message"] for c in old["katas"][0]["checks"]
        ]
    assert [row[-1] for row in sheet(out / "canvas.csv")[2:]] == ["10", "0", "9", "0", "0"]
