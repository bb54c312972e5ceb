"""Tracks, capstones and katas that need a package, through the real commands."""

import hashlib
import json
import shutil

import pytest
from support import COURSE, squeezed

from jaxcrimes.authoring import check_pack, layout_mistakes, write_handout
from jaxcrimes.course import load_course
from jaxcrimes.course.syntax import essence, without_demo
from jaxcrimes.errors import UserError

pytestmark = pytest.mark.usefixtures("warm")
KATA = COURSE.kata("6")
SETTINGS = """format = 1
name = "mine"
katas = ["c1", "6b", "6", "6c"]
tracks = [
    { name = "first", title = "To begin with", katas = ["6", "6b"] },
    { name = "unwritten", katas = ["99"] },
    { name = "last", katas = ["6c", "c1"] },
]
"""


@pytest.fixture
def pack(terminal):
    """Four copies of one kata, of which 6b needs a package that nobody has."""
    folder = terminal.folder / "pack"
    for id in ("c1", "6b", "6", "6c"):
        settings = shutil.copytree(KATA.folder, folder / id) / "kata.toml"
        needs = '\nrequirements = ["no-such-package>=2"]' * (id == "6b")
        settings.write_text(settings.read_text().replace('id = "6"', f'id = "{id}"{needs}'))
    (folder / "course.toml").write_text(SETTINGS)
    return folder


def test_the_handout_comes_first_as_the_short_course():
    assert tuple(kata.id for kata in COURSE.tracks[0].katas) == COURSE.short_course
    assert COURSE.katas == tuple(kata for track in COURSE.sections for kata in track.katas)


def test_the_list_follows_the_tracks_and_keeps_a_capstones_secret(terminal, pack):
    listed = terminal.json("list", "--course", pack)["katas"]
    tracks = [(kata["id"], kata["track"]) for kata in listed]
    assert tracks == [("6", "first"), ("6b", "first"), ("6c", "last"), ("c1", "last")]
    shown = terminal.run("list", "--course", pack, COLUMNS="120").stdout
    assert "To begin with (first)" in shown
    assert "unwritten" not in shown
    assert "pip install 'no-such-package>=2'" in shown
    assert "scalars" not in next(line for line in shown.splitlines() if " c1 " in line)
    assert "kata c1" not in terminal.run("explain", "scalars", "--course", pack).stdout


def test_a_kata_without_its_package_is_passed_over_and_fails_nothing(terminal, pack):
    opened = terminal.run("kata", "6b", "--course", pack).stdout
    assert "To begin with: 2 of 2" in opened
    assert "pip install 'no-such-package>=2'" in opened
    (terminal.work / "kata_6.py").write_text(KATA.solution)
    done = terminal.run("grade", "--track", "First", "--json", "--course", pack)
    result = json.loads(done.stdout)
    assert ([v["id"] for v in result["katas"]], result["left_out"]) == (["6"], ["6b"])
    assert result["score"] == result["max_score"] == KATA.points
    assert "pip install" in done.stderr
    assert "Next: `jaxcrimes kata 6c" in squeezed(terminal.run("list", "--course", pack).stdout)
    course = load_course(pack)
    (step,) = check_pack(course, [course.kata("6b")], [0], 60)
    assert (step.gradings, step.mistakes) == (0, [])


def test_a_kata_whose_package_cannot_be_imported_says_so_and_is_passed_over(terminal, pack):
    for id, module in (("6b", "click.absent"), ("6c", "click.core")):
        needs = f'id = "{id}"\nrequirements = ["click"]\nimports = ["{module}"]'
        settings = (KATA.folder / "kata.toml").read_text().replace('id = "6"', needs)
        (pack / id / "kata.toml").write_text(settings)
    opened = squeezed(terminal.run("kata", "6b", "--course", pack).stdout)
    assert "is installed, but importing it fails with ModuleNotFoundError" in opened
    assert "Or go on without it" in opened
    course = load_course(pack)
    assert course.kata("6c").install_advice is None
    (step,) = check_pack(course, [course.kata("6b")], [0], 60)
    assert (step.gradings, step.mistakes) == (0, [])


@pytest.mark.thorough
def test_a_class_is_graded_on_the_katas_that_can_run(terminal, pack):
    (pack / "course.toml").write_text(SETTINGS.replace('["c1", "6b", "6", "6c"]', '["6b", "6"]'))
    (student := terminal.folder / "class" / "ann").mkdir(parents=True)
    for name in ("kata_6.py", "kata_6b.py"):
        (student / name).write_text(KATA.solution)
    done = terminal.run("class", "grade", "class", "--out", "out", "--course", pack)
    assert "Left out: Kata 6b needs a package" in done.stderr
    (ann,) = json.loads((terminal.folder / "out" / "results.json").read_bytes())["students"]
    assert ann["score"] == ann["max_score"] == KATA.points


def test_an_unknown_track_is_a_usage_error(terminal):
    error = terminal.run("grade", "--track", "shape", status=2).stderr
    assert "Did you mean `shapes`?" in error


def test_a_pack_needs_no_tracks(terminal, pack):
    (pack / "course.toml").write_text(SETTINGS.partition("tracks")[0])
    listed = terminal.json("list", "--course", pack)["katas"]
    assert [(k["id"], k["track"]) for k in listed] == [(i, None) for i in ("c1", "6b", "6", "6c")]
    error = terminal.run("grade", "--track", "first", "--course", pack, status=2).stderr
    assert "no tracks" in error


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('["99"]', '["6"]', "has 6 twice"),
        ('"unwritten"', '"FIRST"', "`FIRST` twice"),
        ('["99"]', "[99]", "a list of ids"),
        ("title =", "titel =", "Did you mean `title`"),
    ],
)
def test_a_mistake_in_a_track_is_named(pack, old, new, complaint):
    (pack / "course.toml").write_text(SETTINGS.replace(old, new))
    with pytest.raises(UserError) as raised:
        load_course(pack)
    assert complaint in f"{raised.value.cause} {raised.value.next_step}"


def test_a_kata_in_no_track_comes_last_and_is_reported_to_the_author(pack):
    (pack / "course.toml").write_text(SETTINGS.replace('"6", "6b"]', '"6b"]'))
    course = load_course(pack)
    assert course.katas[-1].id == course.sections[-1].katas[0].id == "6"
    (mistake,) = layout_mistakes(course, course.katas)
    assert "No track lists kata 6." in mistake.message


def test_a_handout_keeps_the_tracks(pack, tmp_path):
    write_handout(load_course(pack), tmp_path / "out")
    assert [track.name for track in load_course(tmp_path / "out").tracks] == ["first", "last"]


def test_a_file_from_before_the_starters_had_an_example_is_as_it_was(terminal):
    older = without_demo(KATA.starter)
    assert essence(older, KATA.function) == essence(KATA.starter, KATA.function)
    terminal.write("6", older)
    digest = hashlib.sha256(older.encode()).hexdigest()
    entry = {"status": "failed", "graded_digest": digest, "starter_digest": digest}
    stored = {"format": 1, "courses": {COURSE.name: {"6": entry}}}
    (terminal.work / ".jaxcrimes" / "progress.json").write_text(json.dumps(stored))
    assert "starter of kata" not in terminal.run("list").stdout
    assert terminal.statuses()["6"] == "failed"
