"""One Canvas download, graded once by the real program, and everything that it writes."""

import json
import shutil
from html.parser import HTMLParser
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from classroom.downloads import (
    FILE,
    RIGHT,
    STARTER,
    WRONG,
    notebook,
    sheet,
    students_in,
    write_files,
    zipped,
)
from support import Terminal

from jaxcrimes.authoring import start_pack

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1;@sum(2)"
LEFTOVERS = "from google.colab import drive\nname = input()\nplt.show()"
DOWNLOAD = {
    f"étudiante_LATE_101_1_{MARKUP}.zip": zipped(
        {
            "work/answers.ipynb": notebook("!pip install jax", STARTER, RIGHT, LEFTOVERS),
            "work/jax.py": "raise SystemExit",
        }
    ),
    f"starter_102_2_{FILE}": f"print({MARKUP!r}, '\\x1b[2J')\n{STARTER}",
    f"twice_103_3_{FILE}": RIGHT,
    "twice_103_4_kata_02_parcel_price-1.py": WRONG,
    f"crash_104_5_{FILE}": f"import os\nos.abort()\n{RIGHT}",
    "damaged_105_6_work.zip": zipped({FILE: RIGHT})[:-40],
    f"{FORMULA}_106_7_essay.pdf": "%PDF",
    "<b>_107_text.html": "See my e-mail.",
}
COMMAND = ("class", "grade", "download.zip", "--out", "out", "--course", "pack")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("class"))
    start_pack(terminal.folder / "pack")
    write_files(terminal.folder, {"download.zip": zipped(DOWNLOAD)})
    said = terminal.run(*COMMAND, "--seed", "7")
    out = terminal.folder / "out"
    return SimpleNamespace(terminal=terminal, said=said, out=out, students=students_in(out))


@pytest.fixture
def again(graded, terminal, warm):
    """A terminal in a copy of the finished run."""
    shutil.copytree(graded.terminal.folder, terminal.folder, dirs_exist_ok=True)
    return terminal


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.text += " " * (tag in ("td", "div", "br"))
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_each_student_gets_a_verdict_on_the_file_that_was_chosen(graded):
    outcomes = {
        name: (s["id"], s["late"], s["score"], s["katas"][0]["status"], s["katas"][0]["file"])
        for name, s in graded.students.items()
    }
    notebook_path = "_img src=x onerror=alert(1)_.zip/work/answers.ipynb"
    assert outcomes == {
        "étudiante": ("101", True, 10, "passed", notebook_path),
        "starter": ("102", False, 0, "failed", FILE),
        "twice": ("103", False, 0, "failed", "kata_02_parcel_price-1.py"),
        "crash": ("104", False, 0, "error", FILE),
        "damaged": ("105", False, 0, "error", "work.zip"),
        FORMULA: ("106", False, 0, "missing", FILE),
        "<b>": ("107", False, 0, "missing", FILE),
    }
    results = json.loads((graded.out / "results.json").read_text())
    assert (results["format"], results["seed"]) == (1, 7)


def test_what_needs_a_human_says_why(graded):
    reviews = {name: " ".join(student["review"]) for name, student in graded.students.items()}
    assert reviews["étudiante"] == reviews["starter"] == ""
    assert "ambiguous" in reviews["twice"]
    assert "SIGABRT" in reviews["crash"]
    assert "work.zip is damaged" in reviews["damaged"]
    assert "essay.pdf" in reviews[FORMULA]
    assert "For a human look: 5 submissions" in graded.said.stdout
    assert "7/7 answers" in graded.said.stderr


def test_the_sheets_open_in_excel_and_hold_no_formula(graded):
    assert (graded.out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfname,id,late,kata 2,")
    grades, canvas = sheet(graded.out / "grades.csv"), sheet(graded.out / "canvas.csv")
    assert grades[-1] == ["étudiante", "101", "yes", "10", "10", "10", ""]
    assert canvas[0] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "My katas"]
    assert canvas[1] == ["Points Possible", "", "", "", "", "10"]
    assert canvas[-1] == ["étudiante", "101", "", "", "", "10"]
    assert grades[2][0] == canvas[3][0] == "'=1+1;'@sum(2)"


def test_the_report_counts_the_class_and_links_to_each_page(graded):
    report = Page(graded.out / "report.html")
    assert "Score Students 10 1 0 6" in report.text.replace("ScoreStudents", "Score Students")
    assert "1 passed 14%" in report.text
    assert "1 2 if weight > allowance: Crime 2" in report.text
    assert "<b> 107 No answer was found in text.html." in report.text
    pages = {graded.out / unquote(link) for link in report.links if link != "#review"}
    assert pages == set((graded.out / "feedback").iterdir())
    assert len(pages) == 7


def test_pages_show_students_text_as_text_and_no_model_answer(graded):
    for path in graded.out.rglob("*.html"):
        page = Page(path)
        assert not page.tags & {"img", "script", "link", "iframe"}
        assert "\x1b" not in page.text
        assert "jnp.where(weight > allowance" not in page.text
    feedback = Page(graded.out / graded.students["starter"]["feedback"])
    assert MARKUP in feedback.text
    assert "if weight > allowance:" in feedback.text


def test_a_second_run_grades_only_what_changed_and_keeps_an_edited_sheet(graded, again):
    changed = DOWNLOAD | {f"starter_102_2_{FILE}": RIGHT}
    write_files(again.folder, {"download.zip": zipped(changed), "out/grades.csv": "adjusted"})
    said = again.run(*COMMAND).stdout
    assert "seed 7" in said
    assert "Resumed: 6 verdicts" in said
    students = students_in(again.folder / "out")
    assert (students["starter"]["score"], students["twice"]) == (10, graded.students["twice"])
    assert (again.folder / "out/grades.edited.1.csv").read_text() == "adjusted"
    assert len(list((again.folder / "out/feedback").iterdir())) == 7


def test_a_failure_of_the_grader_is_never_a_zero(again):
    spec = again.folder / "pack/02_parcel_price/spec.py"
    spec.write_text(spec.read_text() + "\nraise LookupError('private detail')\n")
    write_files(again.folder, {"download.zip": zipped({f"starter_102_2_{FILE}": STARTER})})
    said = again.run(*COMMAND, "--start-again", status=1)
    assert "1 answer could not be judged" in said.stderr
    out = again.folder / "out"
    student = students_in(out)["starter"]
    (verdict,) = student["katas"]
    assert (student["score"], verdict["score"], verdict["status"]) == (None, None, "ungraded")
    assert sheet(out / "grades.csv")[1][3:5] == ["ungraded", "ungraded"]
    assert sheet(out / "canvas.csv")[2:] == []
    assert "private detail" in Page(out / "report.html").text
    assert "private detail" not in Page(out / student["feedback"]).text
