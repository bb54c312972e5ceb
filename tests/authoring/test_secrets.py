"""Oracles, hidden data and model answers reach neither a handout nor the judge."""

import json

import pytest

from jaxcrimes.authoring import start_pack, write_handout
from jaxcrimes.course import files_in, load_course
from jaxcrimes.grading import Submission

TOP = """
import glob, os
import numpy as np
from pathlib import Path
from jaxcrimes.course import Case
HERE = Path(__file__).resolve().parent
def read(path): return float(Path(path).read_text())
"""
SPEC = """
def oracle(weight, allowance): return 2 * weight + 5 * (weight > allowance)
def cases(rng, size): yield Case("a parcel", rng.uniform(1, 40), {})
"""
HIDDEN = "def cases(rng, size): yield Case('secret', {}, 20.0)"
READS_EXAM = "read(HERE / 'data' / ('ex' + 'am.txt'))"
# More of spec.py, and its allowance.
SPECS = {
    "a built path": ("", "read(os.path.join(HERE, 'data', f'{chr(97)}.txt'))"),
    "a package": ("from lib import rates", "rates.LIMIT"),
    "a model answer and a secret": ("from lib.mine import parcel_price", READS_EXAM),
    "never the same twice": ("", "20 + np.random.default_rng().random()"),
}


@pytest.fixture
def folder(tmp_path):
    folder = start_pack(tmp_path / "pack").katas[0].folder
    answer = (folder / "fixed.py").read_text()
    files = {
        "hidden.py": TOP + HIDDEN.format(f"{READS_EXAM} + read(HERE / 'hidden.csv')"),
        "hidden.csv": "1",
        "data/a.txt": "20.0",
        "data/b.txt": "25.0",
        "data/exam.txt": "17.5",
        "data/old/fixed.py": "def last_years(x): return x",
        "data/old/answer.txt": answer,
        "data/old/notes.ipynb": json.dumps({"cells": [{"source": answer.splitlines(True)}]}),
        "lib/rates.py": "LIMIT = 20.0",
        "lib/mine.py": answer,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def hand_out(folder, more, allowance):
    (folder / "spec.py").write_text(TOP + more + SPEC.format(allowance))
    return write_handout(load_course(folder.parent), folder.parent.with_name("out"))


def extras_in(folder):
    names = {file.relative_to(folder).as_posix() for file in files_in(folder)}
    return sorted(
        names - {"kata.toml", "lesson.md", "buggy.py", "recorded.json", "fixed-cost.json"}
    )


@pytest.mark.thorough
@pytest.mark.parametrize("name", SPECS)
def test_a_handout_grades_without_what_its_spec_needs(name, folder, tmp_path, grader):
    hand_out(folder, *SPECS[name])
    (kata,) = load_course(tmp_path / "out").katas
    assert extras_in(kata.folder) == []
    verdict = grader.grade(Submission(kata, "answer.py", (folder / "fixed.py").read_text()), 0)
    assert verdict.passed, verdict.failed_check


def test_a_starter_gets_its_files_unless_a_spec_uses_them(folder, tmp_path):
    (folder / "lib/rates.py").write_text("from lib.tariff import LIMIT")
    for name in ("tariff.py", "plots.py"):
        (folder / "lib" / name).write_text("LIMIT = 20.0")
    uses = "import spec, lib.tariff, lib.plots\nopen('data/a.txt'), open('data/b.txt')"
    (folder / "buggy.py").write_text(f"{(folder / 'buggy.py').read_text()}\n{uses}")
    extras = hand_out(folder, "from lib import rates", "read(HERE / 'data/a.txt')").extras
    assert extras_in(tmp_path / "out" / folder.name) == ["data/b.txt", "lib/plots.py"]
    assert {"spec.py", "tariff.py", "a.txt"} <= {path.name for path in extras.refused}


def test_refreshing_a_handout_takes_back_what_it_should_not_have(folder, tmp_path):
    copy = tmp_path / "out" / folder.name
    (copy / "data/old").mkdir(parents=True)
    (copy.parent / "course.toml").write_text((folder.parent / "course.toml").read_text())
    for name in ("kata.toml", "lesson.md", "buggy.py", "data/old/fixed.py"):
        (copy / name).write_text((folder / name).read_text())
    (copy / "data/exam.txt").write_text("17.5 # edited")
    for place in (folder.parent, copy.parent):
        (place / "README.md").write_text("Welcome")
    (copy / "data/mine.txt").write_text("my work")
    (folder / "lesson.md").write_text("See ![the rates](data/b.txt), and not `data/a.txt`.")
    (folder / "spec.py").write_text(TOP + SPEC.format("20.0"))
    (copy / "spec.py").write_text((folder / "spec.py").read_text())
    assert len(hand_out(folder, "", "20.0").taken_back) == 3
    assert extras_in(copy) == ["data/b.txt", "data/mine.txt"]
    assert (copy.parent / "README.md").exists()
    assert not any("17.5" in file.read_text() for file in files_in(copy.parent))
    assert [file.read_text() for file in files_in(folder.parent / ".backups")] == ["17.5 # edited"]


def test_the_judge_gets_no_answer_at_any_depth_unless_the_spec_imports_it(folder):
    def given():
        paths = load_course(folder.parent).katas[0].judge_files
        return {f.relative_to(folder.parent).as_posix() for p in paths for f in files_in(p)}

    (folder.parent / "solutions.py").write_text((folder / "fixed.py").read_text())
    (folder / "data/loop").symlink_to(folder)
    names = "spec.py hidden.py hidden.csv data/a.txt data/b.txt data/exam.txt lib/rates.py"
    assert given() == (usual := {f"{folder.name}/{name}" for name in names.split()})
    (folder / "spec.py").write_text("from solutions import parcel_price as oracle")
    assert given() == usual | {"solutions.py"}
