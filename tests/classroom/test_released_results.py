"""Folders that had no ledger open whole. 74c4b6d wrote one, and a76a87f the other."""

import json
import shutil
from pathlib import Path

import pytest
from classroom.downloads import FILE, RIGHT, scores_in, sheet, students_in, write_files
from support import squeezed

pytestmark = pytest.mark.usefixtures("warm")
RELEASED = Path(__file__).parent.parent / "fixtures/format_1"
SCORES = {
    "A, Student": 10,
    "B, Student": 9,
    "C, Student": 7.5,
    "D, Student": 9,
    "E, Student": 0,
    "F, Student": 0,
    # It lacked a package, and was given a 0 for that.
    "G, Student": None,
}


def grade(terminal, *words, **options):
    said = terminal.run("class", "grade", *words, "--out", "out", "--course", "my-pack", **options)
    return squeezed(said.stdout + said.stderr)


def opened(terminal, name):
    return shutil.copytree(RELEASED / name, terminal.folder, dirs_exist_ok=True) / "out"


def test_results_and_a_pack_of_the_first_release_are_updated(terminal):
    out = opened(terminal, "class_canvas")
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


def test_marks_comments_and_a_resubmission_outlast_the_first_download_given_again(terminal):
    out = opened(terminal, "class_with_marks")
    for download in ([], ["class"]):
        grade(terminal, *download, status=1)
        assert scores_in(out) == SCORES
        students = students_in(out)
        assert students["A, Student"]["comment"] == "Well done"
        assert students["C, Student"]["katas"][0]["comment"] == "Right idea; see the edge."
        grades = {row[1]: row[-1] for row in sheet(out / "canvas.csv")[2:]}
        assert grades == {
            "101": "20",
            "102": "18",
            "103": "15",
            "104": "18",
            "105": "0",
            "106": "0",
        }


def test_a_verdict_from_before_a_correction_is_no_mark_until_its_files_are_given(terminal):
    out = opened(terminal, "class_with_marks")
    spec = terminal.folder / "my-pack/02_parcel_price/spec.py"
    spec.write_text(f"{spec.read_text()}\n# Corrected.\n")
    assert "Give its download again" in grade(terminal, status=1)
    assert scores_in(out) == dict.fromkeys(SCORES) | {"C, Student": 7.5, "F, Student": 0}
    for download in ("class", "again"):
        grade(terminal, download, "--update", status=1)
    assert scores_in(out) == SCORES
