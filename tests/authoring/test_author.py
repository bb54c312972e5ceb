import shutil

import pytest
from support import squeezed

from jaxcrimes.authoring import start_pack, write_handout
from jaxcrimes.course import load_course
from jaxcrimes.errors import UserError

pytestmark = pytest.mark.usefixtures("warm")


@pytest.fixture
def kata(terminal):
    return start_pack(terminal.folder / "pack").katas[0].folder


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def mistakes(terminal):
    done = terminal.run("author", "check", "pack", "--seeds", "1", status=1)
    assert "Traceback" not in done.stderr
    return squeezed(done.stdout + done.stderr)


def test_a_new_pack_is_sound(terminal):
    terminal.run("author", "new", 'my "pack"')
    pack = terminal.folder / 'my "pack"'
    assert load_course(pack).name == 'my "pack"'
    said = terminal.run("author", "check", "--seeds", "2", cwd=pack / "02_parcel_price").stdout
    assert "Kata 2: sound (6 gradings)" in said


@pytest.mark.parametrize("words", [("new", "pack"), ("handout", "pack", "--out", "pack")])
def test_a_folder_with_files_in_it_is_left_alone(words, kata, terminal):
    (kata / "fixed.py").write_text("mine")
    assert "not an empty folder" in terminal.run("author", *words, status=1).stderr
    assert (kata / "fixed.py").read_text() == "mine"


def test_every_wrong_verdict_is_reported_by_file(kata, terminal):
    attempts = kata / "attempts"
    replace(kata / "kata.toml", '"branching"', '"loops"')
    shutil.copy(kata / "fixed.py", attempts / "reject_right.py")
    replace(kata / "fixed.py", "weight > allowance", "weight >= allowance")
    replace(attempts / "reject_one_branch.py", "Fails: values", "Fails: vmap")
    replace(attempts / "reject_at_the_allowance.py", "Fails: values", "Fails: valeus")
    (attempts / "accept_arithmetic.py").rename(attempts / "good.py")
    (attempts / "reject_typo.py").write_text("def parcel_price(")
    shutil.copytree(kata, kata.with_name("03_forgotten"))
    said = mistakes(terminal)
    for expected in (
        "course.toml: `katas` does not list the folder 03_forgotten",
        "buggy.py: It must commit `loops`, the `crime` in kata.toml, but it commits `branching`",
        "fixed.py: It must pass, but with seed 0 it fails",
        "reject_right.py: It must fail, but with seed 0 it passes",
        "reject_one_branch.py: It must fail the check `vmap`",
        "reject_at_the_allowance.py: `# Fails: valeus` names no check. Did you mean `values`?",
        "good.py: Its name must begin with",
        "reject_typo.py: It must be examined and found wrong",
        "Found 8 mistakes",
    ):
        assert expected in said


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("kata.toml", "points = 10", 'points = "10"', "kata.toml: `points` is '10'"),
        ("kata.toml", "transforms", "transform", "`grading.transform` is unknown"),
        ("kata.toml", '"parcel_price"', '"parcel"', "kata.toml: `function` is `parcel`"),
        ("spec.py", "-> float:", "-> float", "spec.py: Line 10: expected ':'"),
        ("spec.py", "def oracle", "def orcale", "spec.py has no function `oracle`"),
    ],
)
def test_one_slip_is_reported_once_by_file_and_key(file, old, new, expected, kata, terminal):
    replace(kata / file, old, new)
    said = mistakes(terminal)
    assert expected in said
    assert "mistakes" not in said


def test_a_handout_keeps_back_the_answers_and_still_grades(kata, terminal):
    replace(kata / "kata.toml", "points", "# Remember: jnp.where\npoints")
    replace(kata / "spec.py", "def oracle", 'RATES = "rates.csv"\n\n\ndef oracle')
    for name in ("rates.csv", "fixed.py~", "solution-notes.md", "old_answer.py"):
        (kata / name).write_text("2,5" if name == "rates.csv" else "jnp.where")
    said = terminal.run("author", "handout", "pack", "--out", "copy").stdout
    assert "`invariants` runs only when the class is graded: kata 2" in squeezed(said)
    assert "solution-notes.md" in said
    files = [path for path in (terminal.folder / "copy").rglob("*") if path.is_file()]
    names = ".handout.json buggy.py course.toml fixed-cost.json kata.toml lesson.md recorded.json"
    assert " ".join(sorted(path.name for path in files)) == names
    assert not [path for path in files if "jnp.where" in path.read_text()]
    said = squeezed(terminal.run("grade", kata / "fixed.py", "--course", "copy").stdout)
    assert "(recorded inputs)" in said
    assert "keeps the kata's invariants: checked only when the class is graded" in said
    refusal = terminal.run("solution", "2", "--force", "--course", "copy", status=1).stderr
    assert "no model answer" in refusal


def test_a_handout_is_refreshed_in_place_around_a_students_work(kata, terminal):
    replace(kata.parent / "course.toml", "title", 'version = "1"\ntitle')
    replace(kata / "buggy.py", "def parcel", 'RATES = "rates.csv"\n\n\ndef parcel')
    (kata / "rates.csv").write_text("2,5")
    (kata / "hidden.py").write_text("from spec import cases")
    copy = terminal.folder / "copy"
    write_handout(load_course(kata.parent), copy)
    work = [copy / "jaxcrimes-work/kata_02_parcel_price.py", copy / kata.name / "mine.py"]
    work[0].parent.mkdir()
    for path in (*work, copy / kata.name / "buggy.py"):
        path.write_text("my work")

    replace(kata / "buggy.py", 'RATES = "rates.csv"', "")
    replace(kata / "spec.py", "uniform(5, 30)", "uniform(5, 40)")
    said = squeezed(terminal.run("author", "handout", "pack", "--out", "copy").stdout)
    assert "grade these katas again: 2" in said
    assert "the version has not" in said
    assert (copy / kata.name / "buggy.py").read_text() == (kata / "buggy.py").read_text()
    (backup,) = copy.glob(".backups/*/*")
    assert {path.read_text() for path in (*work, backup)} == {"my work"}
    assert not [*copy.rglob("rates.csv"), *copy.rglob("hidden.py")]


def test_a_handout_has_its_packs_version_and_never_replaces_a_pack(kata, tmp_path):
    (kata / "hidden.py").write_text("from spec import cases")
    course = load_course(kata.parent)
    write_handout(course, tmp_path / "copy")
    assert load_course(tmp_path / "copy").version == course.version != ""
    with pytest.raises(UserError, match="not an empty folder or a handout"):
        write_handout(course, shutil.copytree(kata.parent, tmp_path / "last year"))
