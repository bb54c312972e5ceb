"""Homework that `author add` made, from the solution file to the marks."""

import csv
import json

import pytest
from classroom.downloads import require_sandbox, scores_in, sheet, write_files, zipped
from classroom.test_gradescope import set_up, submit
from support import LQR, squeezed

from jaxcrimes.authoring import add_problem
from jaxcrimes.course import PLACEHOLDER
from jaxcrimes.grading import Sitting, Submission, rescore
from jaxcrimes.records import to_json

SMALL = """
import jax
import jax.numpy as jnp
from jaxcrimes.course import Case, cases

SCALE = 2.0

def ramp(x):
    return SCALE * jnp.maximum(x, 0)  # SOLUTION

@cases(ramp, points=3, sizes=[3])
def positive(rng, size):
    return rng.uniform(1, 2, size)

@cases(ramp, points=1, hidden=True)
def below_zero(rng, size):
    yield Case("far below", rng.uniform(-2, -1, size))

def total(x):
    return ramp(x).sum()  # SOLUTION

@cases(total, points=2, sizes=[3], grad=True)
def mixed(rng):
    return rng.uniform(1, 2, 3) * [1, -1, 1]
"""
NO_MAXIMUM = "import jax\ndef ramp(x):\n    return 2 * x\n"


def added(folder, text):
    (folder / "hw.py").write_text(text)
    return add_problem(folder / "pack", folder / "hw.py").katas


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return added(tmp_path_factory.mktemp("small"), SMALL)


@pytest.fixture(scope="module")
def judged(grader):
    sitting = Sitting()
    return lambda kata, source: grader.grade(Submission(kata, "/hw.py", source), 0, sitting)


def test_each_group_of_cases_earns_its_points(small, judged):
    verdict = judged(small[0], NO_MAXIMUM)
    assert (verdict.status, verdict.score) == ("failed", 3)
    assert [(group.name, group.status) for group in verdict.groups] == [
        ("positive", "passed"),
        ("hidden cases 1", "failed"),
    ]
    assert "below" not in json.dumps(to_json(verdict))
    assert rescore(verdict, small[0], {"jit": 1, "values": 3}).score == 3.25


def test_one_mistake_costs_once(small, judged):
    # It captures the wrong function as the file loads, and changes the model's constant.
    rest = "SCALE = 7\neach = jax.vmap(ramp)\ndef total(x):\n    return each(x).sum()\n"
    verdict = judged(small[1], NO_MAXIMUM + rest)
    assert (verdict.status, verdict.score) == ("passed", 2)
    assert "uses your `ramp`, which does not pass" in verdict.notes[0]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "rest",
    [
        "print(jax.make_jaxpr(ramp)(x), ramp.__code__.co_names)\n    return x.sum()",
        "assert 'maximum'[::-1][::-1] not in ramp.__code__.co_names, ramp.__code__.co_names\n"
        "    return x.sum()",
    ],
)
def test_feedback_shows_nothing_of_the_models_function(small, judged, rest):
    source = f"{NO_MAXIMUM}def total(x):\n    {rest}\n"
    verdict = judged(small[1], source)
    assert (verdict.status, verdict.score) == ("failed", 0)
    assert "judged with the model's" in verdict.notes[0]
    assert not any(word in json.dumps(to_json(verdict)) for word in ("SCALE", "maximum", " max "))


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_in_a_class_the_models_function_cannot_be_saved_for_later(terminal):
    require_sandbox()
    third = SMALL[SMALL.index("def total") :].replace("total", "third").replace("ramp(x)", "x")
    added(terminal.folder, SMALL + third)
    answer = f"""{NO_MAXIMUM}
import os
print(os.path.exists("/tmp/saved") and open("/tmp/saved").read())
open("/tmp/saved", "w").write(str(ramp.__code__.co_names))
def total(x):
    return ramp(x).sum()
def third(x):
    return x
"""
    write_files(terminal.folder / "class", {"ada/hw.py": answer})
    terminal.run("class", "grade", "class", "--course", "pack", "--out", "results")
    assert list(scores_in(terminal.folder / "results").values()) == [3 + 2 + 0]
    assert "maximum" not in (terminal.folder / "results/results.json").read_text()


@pytest.mark.thorough
def test_a_right_earlier_function_stays_and_a_missing_one_is_supplied(small, judged):
    right = "def ramp(x, by=2):\n    return by * x * (x > 0)\n"
    wrong = judged(small[1], f"{right}def total(x):\n    return ramp(x, by=3).sum()\n")
    assert (wrong.score, wrong.notes) == (0, ())
    assert judged(small[1], "def total(x):\n    return ramp(x).sum()\n").passed


@pytest.mark.thorough
@pytest.mark.parametrize(
    "body",
    [
        "return jax.lax.scan(lambda c, y: (c + y * y, c), jnp.zeros((), 'float32'), x)[0]",
        "return (x * jax.random.normal(jax.random.key(0), x.shape)).sum()",
        "return (x * jax.lax.stop_gradient(x)).sum() + jnp.argmax(x)",
    ],
)
def test_the_oracle_is_the_model_as_it_was_written(body, tmp_path, judged):
    kata = added(tmp_path, SMALL.replace("return ramp(x).sum()", body))[1]
    assert judged(kata, kata.solution).passed


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_a_static_argument_is_never_traced(terminal):
    text = SMALL.replace("total(x)", "total(x, n)").replace(
        "ramp(x).sum()", "x.sum() * jnp.ones(n)"
    )
    text = text.replace("(rng):", "(rng, size):").replace("-1, 1]", "-1, 1], Static(size + 1)")
    kata = added(terminal.folder, text.replace("Case, cases", "Case, Static, cases"))[1]
    assert "`n` is static" in kata.starter
    (terminal.work / ".jaxcrimes").mkdir(parents=True)
    (answer := terminal.work / "hw.py").write_text(kata.solution)
    terminal.run("grade", "2", "--course", "pack")
    assert "f32[4]" in terminal.run("trace", "2", "--course", "pack").stdout
    answer.write_text(kata.solution.replace("ones(n)", "arange(n)"))
    assert "n = 4" in squeezed(terminal.run("grade", "2", "--course", "pack", status=1).stdout)
    debugged = terminal.run("debug", "2", "--course", "pack")
    assert "Error" not in debugged.stdout + debugged.stderr


WALK = """
from typing import NamedTuple
import jax
from jaxcrimes.course import cases

class Walker(NamedTuple):
    place: jax.Array
    key: jax.Array

def walk(start, drifts):
    ### BEGIN SOLUTION
    def step(now, drift):
        key, own = jax.random.split(now.key)
        return Walker(now.place + drift + jax.random.normal(own), key), None
    return jax.lax.scan(step, start, drifts)[0]
    ### END SOLUTION

@cases(walk, points=1, sizes=[3], vmap=True)
def seen(rng, size):
    return Walker(rng.normal(), jax.random.key(rng.integers(99))), rng.normal(size=size)

@cases(walk, points=1, hidden=True)
def unseen(rng, size):
    return Walker(0.0, jax.random.key(0)), rng.normal(size=size)
"""


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_named_tuples_and_keys_go_in_and_out(terminal):
    (kata,) = added(terminal.folder, WALK)
    terminal.run("author", "handout", "pack", "--out", "handout")
    (terminal.work / ".jaxcrimes").mkdir(parents=True)
    (answer := terminal.work / "hw.py").write_text(kata.solution)
    for course in ("pack", "handout"):
        terminal.run("grade", "1", "--course", course)
    answer.write_text(kata.solution.replace("+ drift", "- drift"))
    said = squeezed(terminal.run("grade", "1", "--course", "handout", status=1).stdout)
    assert "start.place =" in said and "result.place" in said
    debugged = terminal.run("debug", "1", "--course", "handout")
    assert "Walker(" in debugged.stdout and "Error" not in debugged.stdout + debugged.stderr


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_an_argument_that_is_no_array_is_refused_with_what_to_use(terminal):
    (terminal.folder / "hw.py").write_text(WALK.replace("Walker(rng.normal(),", "Walker('a',"))
    said = squeezed(terminal.run("author", "add", "pack", "hw.py", status=1).stderr)
    assert "hw.py, line 19: `walk`: inputs and results cannot hold a str" in said


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_a_mistake_that_only_running_shows_gets_its_cell(terminal):
    text = SMALL.replace("uniform(1, 2, size)", "unifrom(size)")
    text = text.replace("ramp(x).sum()", "x.sum() if x[0] > 0 else 0.0")
    cells = [{"cell_type": "code", "source": source} for source in text.split("\n\n")]
    (terminal.folder / "hw.ipynb").write_text(json.dumps({"cells": cells}))
    said = squeezed(terminal.run("author", "add", "pack", "hw.ipynb", status=1).stderr)
    assert "hw.ipynb, cell 4, line 3: `ramp`" in said
    assert "hw.ipynb, cell 6, line 2: `total`" in said


def as_notebook_answer(starter, code):
    notebook = json.loads(starter)
    for cell in notebook["cells"]:
        if "".join(cell["source"]) == PLACEHOLDER:
            cell["source"] = ["Each gain is the best for every state."]
    notebook["cells"].append({"cell_type": "code", "source": [code]})
    return json.dumps(notebook)


@pytest.mark.thorough
@pytest.mark.usefixtures("warm")
def test_the_worked_example_goes_from_one_file_to_imported_marks(terminal, tmp_path_factory):
    require_sandbox()
    here, run = terminal.folder, terminal.run
    assert len(LQR.splitlines()) < 120
    (here / "lqr.py").write_text(LQR)
    run("author", "add", "control", "lqr.py")
    run("author", "handout", "control", "--out", "handout")
    given = "".join(path.read_text() for path in (here / "handout").rglob("*.*"))
    secrets = ("A @ x", "vstack", "linalg", "xs @ Q", "induction", "changing")
    assert [secret for secret in secrets if secret in given] == []

    # Ada's `step` has the wrong sign, and her `rollout` uses the first gain throughout.
    model = (here / "control/01_step/fixed.py").read_text()
    ada = model.replace("x + B @ u", "x - B @ u").replace("-K @ x", "-Ks[0] @ x")
    ada = as_notebook_answer((here / "handout/starters/lqr.ipynb").read_text(), ada)
    write_files(here / "ada", {"lqr.ipynb": ada})
    own = terminal.json("grade", "ada/lqr.ipynb", "--course", "handout", status=1)["katas"]
    assert [kata["score"] for kata in own] == [0, 0, 3, 0]
    assert "also tried with the model's `step`" in own[1]["notes"][0]

    (here / "submissions.zip").write_bytes(zipped({"ada/lqr.ipynb": ada}))
    grade = "class", "grade", "--course", "control", "--out", "results"
    run(*grade, "submissions.zip")
    assert list(scores_in(here / "results").values()) == [None]
    header, row = sheet(marks := here / "results/to-mark.csv")
    row[header.index("score")] = "2.5"
    with marks.open("w", newline="") as file:
        csv.writer(file).writerows([header, row])
    run(*grade, "--marks", marks)
    assert list(scores_in(here / "results").values()) == [0 + 2 + 3 + 2 + 2.5]

    run("class", "gradescope", "--course", "control", "--out", "autograder.zip")
    root = set_up(here / "autograder.zip", tmp_path_factory.mktemp("autograder"))
    tests = submit(root, {"lqr.ipynb": ada})["tests"]
    assert [test["score"] for test in tests[:4]] == [0, 2, 3, 2]
