"""A handout has recorded results in the place of its oracles, and gives the same verdicts."""

import dataclasses
import shutil
import tomllib
from pathlib import Path

import pytest
from support import COURSE, squeezed

from jaxcrimes.authoring import start_pack, trials_of, write_handout
from jaxcrimes.course import RECORDED_SEED, files_in, load_course
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Submission

pytestmark = pytest.mark.usefixtures("warm")

FIXTURES = Path(__file__).parents[1] / "fixtures"
TREES = """
import collections
import jax.numpy as jnp, numpy as np
from jaxcrimes.course import Case
Pair = collections.namedtuple("Pair", "low high")
def oracle(state, nothing):
    return {"pair": Pair(state["half"] > 0, [state["small"] + 1, None]), "z": state["z"] * 1j}
def cases(rng, size):
    half = np.random.normal(size=size).astype(jnp.bfloat16)
    small, z = rng.integers(9, size=(0, 2), dtype="uint8"), rng.normal(size=size) + 1j
    yield Case("odd types", {"half": half, "small": small, "z": z}, None)
"""
ANSWER = """
def parcel_price(state, nothing):
    return {"pair": (state["half"] > 0, [state["small"] + 1, None]), "z": state["z"] * 1j}
"""


@pytest.fixture
def pack(terminal):
    return start_pack(terminal.folder / "pack")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in files_in(folder)}


@pytest.mark.thorough
def test_odd_trees_survive_with_no_model_answer_and_give_the_same_bytes(pack, tmp_path, grader):
    (kata,) = pack.katas
    (kata.folder / "fixed.py").unlink()
    (kata.folder / "spec.py").write_text(TREES)
    for name in "ab":
        assert not write_handout(load_course(pack.folder), tmp_path / name).postponed
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not any(b"def oracle" in data for data in contents(tmp_path / "a").values())
    (copy,) = load_course(tmp_path / "a").katas
    assert grader.grade(Submission(copy, "a.py", ANSWER), 1).passed
    wrong = grader.grade(Submission(copy, "a.py", ANSWER.replace("> 0", "< 0")), 1)
    assert wrong.failed_check.key == "values"


def test_a_handout_cannot_stand_in_for_its_pack_and_says_when_it_is_damaged(pack, terminal, grader):
    write_handout(pack, out := terminal.folder / "out")
    (terminal.folder / "class").mkdir()
    for words in (
        "class grade class --out marks --course out",
        "class gradescope --out grader.zip --course out",
        "author check out",
        "author handout out --out again",
    ):
        said = squeezed(terminal.run(*words.split(), status=2).stderr)
        assert "is a handout" in said
        assert "Name the pack that it was made from" in said
    assert sorted(path.name for path in terminal.folder.iterdir()) == ["class", "out", "pack"]

    (kata,) = load_course(out).katas
    answer = Submission(kata, "a.py", pack.katas[0].solution)
    text = (recording := kata.folder / "recorded.json").read_text()
    recording.write_text(text.replace('"data":"', '"data":"AAAA'))
    assert "recorded.json is damaged" in grader.grade(answer, 0).doubt.reason
    recording.write_text(text[:-99])
    with pytest.raises(UserError, match="is damaged"):
        grader.grade(answer, 0)


def test_an_earlier_handout_grades_until_its_oracles_are_taken_back(terminal, grader):
    pack = shutil.copytree(FIXTURES / "format_1/pack", terminal.folder / "pack")
    secrets = shutil.ignore_patterns("fixed.py", "attempts", "hidden.py")
    out = shutil.copytree(pack, terminal.folder / "out", ignore=secrets)
    (kata,) = load_course(out).katas
    answer = Submission(kata, "a.py", load_course(pack).katas[0].solution)
    assert {check.status for check in grader.grade(answer, 0).checks} == {"passed"}

    for edited in (out / ".backups" / kata.folder.name / "spec.1.py", out / "dropped/spec.py"):
        edited.parent.mkdir(parents=True)
        edited.write_text("def oracle(): ...")
    said = squeezed(terminal.run("author", "handout", "pack", "--out", "out").stdout)
    assert "The earlier handout had the oracles" in said
    assert not any(b"def oracle" in data for data in contents(out).values())
    assert len(contents(pack / ".backups")) == 2
    assert grader.grade(answer, 0).passed


@pytest.mark.thorough
def test_a_learners_commands_work_from_a_handout(pack, terminal):
    write_handout(pack, terminal.folder / "out")
    shutil.rmtree(pack.folder)

    def said(*words, **options):
        return squeezed(terminal.run(*words, "--course", "out", **options).stdout)

    assert "branching" in said("kata", "2")
    assert "Hint 1 of 2" in said("hint", "2")
    (answer,) = terminal.folder.rglob("kata_02_parcel_price.py")
    answer.write_text("def parcel_price(weight, allowance):\n    return 2 * weight\n")
    assert "2 * weight" in said("trace", "2")
    assert "a heavy parcel" in said("debug", "2")


@pytest.mark.thorough
def test_a_starter_fails_even_if_only_the_class_can_show_why(pack, tmp_path, grader):
    (pack.katas[0].folder / "buggy.py").write_text(starter := pack.katas[0].solution)
    write_handout(pack, tmp_path / "out")
    verdict = grader.grade(Submission(load_course(tmp_path / "out").katas[0], "a.py", starter), 0)
    assert (verdict.untouched, verdict.failed_check.key) == (True, "invariants")


GROUPS = """
[[groups]]
name = "up"
points = 6
[[groups]]
name = "down"
points = 3
[[groups]]
name = "secret"
points = 1
hidden = true
"""
STEPS = """
from jaxcrimes.course import Case
def oracle(total, step): return total + step
def cases(rng, size):
    for group, step in (("up", 3.0), ("up", 4.0), ("down", -3.0), ("down", -4.0)):
        yield Case(group, rng.uniform(), step, group=group)
"""


@pytest.mark.thorough
def test_each_group_of_a_scan_is_judged_and_a_table_says_what_was_not(pack, terminal, grader):
    folder = pack.katas[0].folder
    settings = (folder / "kata.toml").read_text().replace('"vmap"', '"scan"')
    (folder / "kata.toml").write_text(settings + GROUPS)
    (folder / "spec.py").write_text(STEPS)
    hidden = STEPS.partition("    for")[0] + "    yield Case('x', 9.0, 9.0, group='secret')"
    (folder / "hidden.py").write_text(hidden)
    said = squeezed(terminal.run("author", "handout", "pack", "--out", "out").stdout)
    assert "Hidden cases run only when the class is graded: kata 2." in said
    (kata,) = load_course(terminal.folder / "out").katas
    # Only a scan takes the total so far from 0, and each group takes it through its own states.
    wrong = "def parcel_price(total, step): return (total + step) * (abs(total) < 2)"
    groups = grader.grade(Submission(kata, "a.py", wrong), 0).groups
    assert [group.check for group in groups] == ["scan", "scan", ""]
    terminal.run("kata", "2", "--course", "out")
    next(terminal.folder.rglob(kata.file_name)).write_text(wrong.partition(" * ")[0])
    said = squeezed(terminal.run("grade", "--course", "out").stdout)
    assert "Kata 2, hidden cases: checked only when the class is graded." in said


def test_a_stored_recording_still_decides_its_checks(pack, grader):
    (kata,) = load_course(FIXTURES / "handout").katas
    verdict = grader.grade(Submission(kata, "a.py", pack.katas[0].solution), 0)
    assert [check.key for check in verdict.checks if check.status != "passed"] == ["invariants"]
    assert verdict.passed


def test_a_spec_that_fails_leaves_no_handout(pack, tmp_path):
    (pack.katas[0].folder / "spec.py").write_text(TREES.replace("* 1j", "* unknown"))
    with pytest.raises(UserError, match=r"kata 2 could not be recorded.*NameError"):
        write_handout(load_course(pack.folder), tmp_path / "out")
    assert not (tmp_path / "out").exists()


# Between them, these katas have every check that asks the spec something.
SAMPLE = ("2d", "4d", "5", "8c", "9", "10", "17b", "18", "25")


@pytest.fixture(scope="module")
def built_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built-in")
    pack = shutil.copytree(COURSE.folder, folder / "pack")
    for kata in (kata for kata in COURSE.katas if kata.id not in SAMPLE):
        shutil.rmtree(pack / kata.folder.name)
    handout = write_handout(load_course(pack), folder / "out")
    return handout.postponed, load_course(folder / "out")


@pytest.mark.thorough
@pytest.mark.parametrize("id", SAMPLE)
def test_a_built_in_kata_gives_the_same_verdicts_from_a_handout(id, built_in, grader):
    postponed, handout = built_in
    kata, copy = COURSE.kata(id), handout.kata(id)
    own, given = (tomllib.loads((k.folder / "kata.toml").read_text("utf-8")) for k in (kata, copy))
    assert given == own | {"hints": own["hints"][:-1]}
    starter, answer, *attempts = trials_of(kata, [0], [0])
    # One attempt for each check that the judge decides.
    early = (None, "pure", "eager", "jit", "graph", "keys")
    wrong = {trial.failing_check: trial for trial in attempts if trial.failing_check not in early}
    late = {key for key, ids in postponed.items() if id in ids}

    def decided(verdict):
        checks = tuple(check for check in verdict.checks if check.key not in late)
        return dataclasses.replace(verdict, checks=checks, seed=None, built_in=False)

    for trial in (starter, answer, *wrong.values()):
        in_class = grader.grade(trial.submission, RECORDED_SEED)
        at_home = grader.grade(dataclasses.replace(trial.submission, kata=copy), 1)
        marked = {c.key for c in at_home.checks if "only when the class is graded" in c.message}
        assert marked <= late
        if trial is answer:
            assert marked == late
        warned = {c.key for c in at_home.checks if "will probably fail" in c.message}
        assert warned == marked & {trial.failing_check} & {"statistics"}, trial.path.name
        if trial.failing_check not in marked:
            assert decided(at_home) == decided(in_class), trial.path.name
