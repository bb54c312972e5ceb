"""What a pack can set: weights, a version, requirements, hidden cases and options of checks."""

import dataclasses
import json
import shutil
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
from support import COURSE, squeezed

import jaxcrimes
from jaxcrimes.authoring import start_pack
from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course import load_course
from jaxcrimes.course.storage import locked
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.grading import Submission, parse_weights, rescore
from jaxcrimes.records import Verdict, from_json, to_json

RELEASED = Path(__file__).parent.parent / "fixtures/format_1"
# Cures the crime, and is wrong only for a weight of exactly 77.25.
ALMOST = """
import jax, jax.numpy as jnp
def parcel_price(weight, allowance):
    jax.debug.print("weight {}", weight)
    return 2 * weight + 5 * (weight > allowance) + (weight == 77.25)
"""
HIDDEN = """
from jaxcrimes.course import Case
def cases(rng, size):
    for weight in (1.0, 2.0, 3.0, 77.25):
        yield Case("the secret parcel", weight, 20.0)
"""


@pytest.fixture
def folder(tmp_path):
    return start_pack(tmp_path / "pack").katas[0].folder


def load(folder):
    return load_course(folder.parent).katas[0]


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


def graded(grader, folder, source):
    return grader.grade(Submission(load(folder), "answer.py", source), 0)


def test_weights_give_partial_credit_and_the_starter_none(folder, grader):
    almost = (folder / "attempts/reject_at_the_allowance.py").read_text()
    assert graded(grader, folder, almost).score == 0
    append(folder.parent / "course.toml", "[weights]\neager = 1\njit = 1\nvalues = 6\ngrad = 9")
    verdict, starter = (graded(grader, folder, text) for text in (almost, load(folder).starter))
    assert (verdict.status, verdict.score, starter.score) == ("failed", 2.5, 0)
    assert from_json(Verdict, json.loads(json.dumps(to_json(verdict)))) == verdict
    # Neither guard needs the other.
    for changed in ({"findings": ()}, {"untouched": False}):
        assert rescore(dataclasses.replace(starter, **changed), load(folder)).score == 0
    whole = rescore(verdict, load(folder), parse_weights("JIT = 30%, values=70%"))
    assert json.dumps(whole.score) == "3"
    keyless = tuple(dataclasses.replace(check, key="") for check in verdict.checks)
    assert rescore(dataclasses.replace(verdict, checks=keyless), load(folder)).score == 2.5
    assert rescore(verdict, load(folder), {}).score == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("valeus=1", "Did you mean `values`"),
        ("jit", "does not give a check a weight"),
        ("jit=-1", "0 or more"),
        ("jit=nan", "0 or more"),
        ("jit=0,5", "`5` does not give"),
        ("jit=1,jit=2", "twice"),
        ("jit=0", "No check has a weight"),
    ],
)
def test_weights_that_make_no_sense_are_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_weights(text)


@pytest.mark.parametrize(
    ("file", "addition", "cause"),
    [
        ("kata.toml", "[weights]\nvaleus = 1", "`weights.valeus` names no check.*`values`"),
        ("kata.toml", "[weights]\njit = -1", "`weights.jit` is -1"),
        ("kata.toml", "[checks.nothing]", "`checks.nothing` names no check"),
        ("kata.toml", "[checks.grad]", "does not switch that check on"),
        ("kata.toml", "[checks.vmap]\naxis = 1", "`checks.vmap.axis` is unknown"),
        ("../course.toml", 'requirements = ["--index-url=x"]', "`requirements` is"),
    ],
)
def test_a_wrong_setting_is_named(file, addition, cause, folder, grader):
    append(folder / file, addition)
    with pytest.raises(UserError, match=cause):
        graded(grader, folder, ALMOST)


def test_only_what_decides_a_verdict_changes_the_fingerprint_and_the_version(folder):
    def changes(file, text):
        version, fingerprint = load(folder).version, load(folder).fingerprint
        (folder / file).touch()
        append(folder / file, text)
        after = load(folder)
        assert (after.version == version) == (after.fingerprint == fingerprint)
        return after.fingerprint != fingerprint

    for file in ("lesson.md", "kata.toml", "buggy.py", "fixed.py", "attempts/accept_new.py"):
        assert not changes(file, "# a remark"), file
    for file in ("spec.py", "hidden.py", "rates.csv", "../common.py"):
        assert changes(file, "x = 1"), file
    assert changes("kata.toml", "rtol = 0.1")


def test_a_verdict_shows_the_version_and_what_to_install(folder, grader):
    append(folder.parent / "course.toml", 'version = "2026.1"\nrequirements = ["absent>=2"]')
    verdict = graded(grader, folder, "from absent import parcel_price")
    assert verdict.version == "2026.1"
    assert "pip install 'absent>=2'" in verdict.doubt.reason


def test_a_hidden_case_fails_an_answer_and_shows_nothing_of_itself(folder, grader):
    assert graded(grader, folder, ALMOST).passed
    (folder / "hidden.py").write_text(HIDDEN)
    assert graded(grader, folder, load(folder).solution).passed
    failed = graded(grader, folder, ALMOST)
    assert (failed.status, failed.failed_check.key) == ("failed", "values")
    assert "weight" in failed.output
    append(folder / "spec.py", "def oracle(w, a): return {77: 1}[w] if w == 77.25 else 2 * w")
    broken = graded(grader, folder, "def parcel_price(w, a): return 2 * w")
    assert broken.doubt.kind == "pack"
    for secret in ("77.25", "159.5", "160.5", "secret"):
        assert secret not in json.dumps([to_json(failed), to_json(broken)])


@pytest.mark.parametrize("line", ["from common import invariants", "from common import *"])
def test_imported_invariants_are_checked(line, folder, grader):
    spec = folder / "spec.py"
    spec.write_text(spec.read_text().partition("def invariants")[0] + line)
    (folder.parent / "common.py").write_text(
        "from jaxcrimes.assertion import runtime_assert\n"
        f"def invariants(price, *args): runtime_assert(price < 0, {line!r})\n"
    )
    check = graded(grader, folder, ALMOST).failed_check
    assert check.key == "invariants"
    assert line in check.message


def test_the_process_that_holds_verdicts_does_not_load_jax():
    program = "import sys, jaxcrimes.grading; sys.exit(bool({'jax', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_waiter_gets_the_lock_only_once_it_is_free(tmp_path):
    entered = threading.Event()

    def wait():
        with locked(tmp_path):
            entered.set()

    with locked(tmp_path):
        threading.Thread(target=wait).start()
        assert not entered.wait(3.3)
    assert entered.wait(30)


@pytest.mark.usefixtures("warm")
def test_a_workspace_and_a_pack_of_format_1_open(terminal):
    shutil.copytree(RELEASED / "workspace", terminal.work)
    pack = shutil.copytree(RELEASED / "pack", terminal.folder / "pack")
    statuses = terminal.statuses()
    assert [statuses[id] for id in ("2", "3", "6")] == ["missing", "failed", "passed"]
    assert squeezed(COURSE.kata("3").hints[1])[:30] in squeezed(terminal.run("hint", "3").stdout)
    assert terminal.json("list", "--course", pack)["katas"][0]["status"] == "failed"
    stored = json.loads((terminal.work / ".jaxcrimes/cache/verdict-3.json").read_text())
    assert from_json(Verdict, stored["verdict"]).findings[0].crime == "loops"
    assert (
        terminal.json("grade", pack / "02_parcel_price/fixed.py", "--course", pack)["score"] == 10
    )


@pytest.mark.thorough
def test_the_documented_check_is_one_file_and_one_line(folder, terminal, tmp_path):
    package = Path(jaxcrimes.__file__).parent
    checks = shutil.copytree(package, tmp_path / "source/jaxcrimes") / "grading/checks"
    guide = (bundled_folder("docs") / "architecture.md").read_text(encoding="utf-8")
    example = guide.partition("## Adding a check")[2].split("```")[1].removeprefix("python")
    (checks / "narrow.py").write_text(textwrap.dedent(example))
    table = checks / "__init__.py"
    table.write_text(table.read_text().replace('"vmap.Vmap",', '"narrow.Narrow", "vmap.Vmap",'))
    append(folder / "kata.toml", '[checks.narrow]\ndtype = "float16"')
    wide = tmp_path / "wide.py"
    wide.write_text(load(folder).solution.replace("RATE *", "jnp.float32(RATE) *"))
    words = "grade", folder / "fixed.py", wide, "--course", folder.parent
    right, wrong = terminal.json(*words, status=1, PYTHONPATH=str(tmp_path / "source"))["katas"]
    assert right["status"] == "passed"
    (failed,) = (check for check in wrong["checks"] if check["status"] == "failed")
    assert (failed["key"], failed["message"]) == ("narrow", "Given float16, it returns float32.")
