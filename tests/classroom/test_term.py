"""One class through a term, with the real program: resubmissions, regrades and marks.

Each test starts from a copy of one finished run, so that it grades only what it changes.
"""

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

pytestmark = pytest.mark.usefixtures("warm")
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


def regrade(terminal, *flags, **options):
    """With nothing but what the folder keeps."""
    said = terminal.run("class", "grade", "--out", "out", *flags, **options)
    return squeezed(said.stdout + said.stderr)


def contents_of(out):
    files = [path for path in out.rglob("*") if path.is_file() and ".resume" not in path.parts]
    return {path.relative_to(out): path.read_bytes() for path in files}


def test_a_feedback_page_ends_with_a_command_for_the_students_own_handout(terminal, out):
    assert f"jaxcrimes grade {FILE} --seed 7 --course handout" in page_of(out, "carol")
    assert "jaxcrimes explain branching" in page_of(out, "dave")
    assert "my pack" not in page_of(out, "carol")
    regrade(terminal, "--handout", "week 1")
    assert "--course &#39;week 1&#39;" in page_of(out, "carol")


def test_a_resubmission_is_listed_and_outlasts_the_first_command(terminal, out):
    before = students_in(out)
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
    assert "the later one stands" in grade(terminal, "class")
    assert scores_in(out)["dave"] == 10


def test_a_corrected_pack_regrades_everybody_with_no_download(terminal, out):
    shutil.rmtree(terminal.folder / "class")
    for name in ("spec.py", "fixed.py"):
        path = terminal.folder / "my pack/02_parcel_price" / name
        path.write_text(path.read_text().replace("weight > allowance", "weight >= allowance"))
    assert "Marks that changed: 3 students" in regrade(terminal)
    assert scores_in(out) == {"alice": 0, "bob": 0, "carol": 10, "dave": 0}


def test_identical_files_are_stored_once(out):
    stored = [path.read_text() for path in (out / "ledger/files").iterdir()]
    assert [stored.count(source) for source in (RIGHT, WRONG, STARTER)] == [1, 1, 1]


def test_a_stored_file_that_is_lost_gives_no_zero_and_can_be_given_again(terminal, out):
    (stored,) = (path for path in (out / "ledger/files").iterdir() if path.read_text() == RIGHT)
    stored.write_text(WRONG)
    assert "is gone or damaged" in regrade(terminal, status=1)
    assert scores_in(out) == {"alice": None, "bob": None, "carol": 0, "dave": 0}
    grade(terminal, "class")
    assert scores_in(out) == {"alice": 10, "bob": 10, "carol": 0, "dave": 0}


def test_work_that_came_after_the_feedback_is_also_judged_on_a_seed_of_its_own(terminal, out):
    spec = terminal.folder / "my pack/02_parcel_price/spec.py"
    # One more case, which is heavy unless the inputs are those of the class's seed.
    spec.write_text(
        f"{spec.read_text()}\nusual_cases = cases\n\n"
        "def cases(rng, size):\n"
        "    is_seen = 7 in rng.bit_generator.seed_seq.entropy\n"
        "    yield from usual_cases(rng, size)\n"
        "    yield Case('one more', 1.0 if is_seen else 5000.0, 9000.0)\n"
    )
    fitted = RIGHT.replace("RATE * weight", "RATE * jnp.minimum(weight, 1000)")
    write_files(terminal.folder / "late", {f"carol_103_9_{FILE}": fitted})
    assert terminal.json("grade", f"late/carol_103_9_{FILE}", "--seed", "7", "--course", "my pack")
    grade(terminal, "late", "--update")
    (verdict,) = students_in(out)["carol"]["katas"]
    assert (verdict["score"], verdict["seed"] == 7) == (0, False)
    assert f"--seed {verdict['seed']} " in page_of(out, "carol")


def test_a_download_that_lacks_students_is_refused_unless_told_to_start_again(terminal, out):
    before = contents_of(out)
    said = grade(terminal, f"class/alice_101_1_{FILE}", status=2)
    assert "would be dropped: bob (102), carol (103), dave (104)." in said
    assert contents_of(out) == before
    said = grade(terminal, f"class/alice_101_1_{FILE}", "--start-again")
    assert f"kept in {Path('out/earlier/run.1')}" in said
    assert scores_in(out) == {"alice": 10}
    assert (out / "ledger/replaced.1.json").read_bytes() == before[Path("ledger/ledger.json")]
    assert contents_of(out / "earlier/run.1") == {
        path: data for path, data in before.items() if path.parts[0] != "ledger"
    }


def test_a_setting_is_kept_until_it_is_forgotten(terminal, out):
    regrade(terminal, "--late-penalty", "50", "--weights", "jit=1,values=3")
    assert "Kept from the last run: `--late-penalty`, `--weights`" in grade(terminal, "class")
    assert scores_in(out) == {"alice": 10, "bob": 5, "carol": 2.5, "dave": 0}
    regrade(terminal, "--forget", "late-penalty")
    assert scores_in(out) == {"alice": 10, "bob": 10, "carol": 2.5, "dave": 0}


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
    assert "No mark changed" in grade(terminal, "second", "--update")
    assert "would drop kata 2b" in grade(terminal, "class", "--katas", "2", status=2)


def test_marks_reach_everything_and_survive_every_regrade(terminal, out):
    marks = "name,id,kata,score,comment\nCarol,,2,7.5,=close <b>enough</b>\n,104,,,See me\n"
    write_files(terminal.folder, {"marks.csv": marks})
    said = grade(terminal, "class", "--update", "--marks", "marks.csv")
    assert "carol (103): 0 -> 7.5" in said
    write_files(terminal.folder / "again", {f"carol_103_8_{FILE}": RIGHT})
    said = grade(terminal, "again", "--update")
    assert "Kept from the last run: your marks from marks.csv" in said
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


def test_an_answer_that_lacks_a_package_has_no_score_until_it_is_there(terminal, out, tmp_path):
    source = RIGHT.replace("RATE = 2.0", "from postal_rates import RATE")
    write_files(terminal.folder / "class", {f"dave_104_4_{FILE}": source})
    packages = write_files(tmp_path / "site-packages", {"other.py": ""})
    grade(terminal, "class", status=1, PYTHONPATH=str(packages))
    dave = students_in(out)["dave"]
    assert (dave["score"], "postal_rates" in dave["review"][0]) == (None, True)
    assert "104" not in [row[1] for row in sheet(out / "canvas.csv")]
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


def test_another_pack_or_a_damaged_ledger_is_refused(terminal, out):
    before = contents_of(out)
    start_pack(terminal.folder / "week 2")
    assert "are of the pack my pack" in regrade(terminal, "--course", "week 2", status=2)
    terminal.run("author", "handout", "my pack", "--out", "handout")
    assert "is a handout" in regrade(terminal, "--course", "handout", status=2)
    assert contents_of(out) == before
    (out / "ledger/ledger.json").write_text("{}")
    assert "is damaged" in grade(terminal, "class", "--update", status=1)
