"""`jaxcrimes trace` and `jaxcrimes debug`."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import jax
import pytest
from support import COURSE, answer, one_kata_pack, squeezed

from jaxcrimes.cli._own_function import load_function
from jaxcrimes.debugging import debug_script
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.grading import Submission, failing_call, trace_answer
from jaxcrimes.render import screen_text, verdict_view
from jaxcrimes.tracing import parse_arguments

MODEL = """\
import os
import jax, jax.numpy as jnp
os.write(1, b"loading")
def loss(params, n, shift):
    print("tracing"); breakpoint()
    x = params["w"]
    for _ in range(n):
        x = jnp.sin(x)
    return x + shift
jax.jit(lambda n: range(n))(2)
"""


@pytest.fixture
def submit(tmp_path):
    def submit(source, kata="6"):
        path = tmp_path / "answer.py"
        path.write_text(source)
        return Submission.read(COURSE.kata(kata) if isinstance(kata, str) else kata, path)

    return submit


@pytest.mark.thorough
def test_a_function_in_a_file_is_traced_although_its_last_line_fails(terminal):
    (terminal.folder / "model.py").write_text(MODEL)
    trace = terminal.json("trace", "model.py:loss", "{'w': bf16[8, 3]}", "200", "-1")
    lines = {line["line"]: line for line in trace["lines"]}
    assert (trace["format"], trace["stop"]) == (1, None)
    assert (lines[8]["runs"], lines[8]["operations"]) == (200, ["sin"] * 200)
    assert [(v["name"], v["traced"], v["shape"], v["dtype"]) for v in lines[4]["values"]] == [
        ("params['w']", True, [8, 3], "bfloat16"),
        ("n", False, None, None),
        ("shift", False, None, None),
    ]
    assert "line 10 raised TracerInteger" in trace["notes"][0]
    assert "`i32[]`" in trace["notes"][1]

    error = terminal.run("trace", "model.py:loss", "f32[3]", status=2).stderr
    assert "`loss(params, n, shift)` cannot be called with 1 argument" in error
    assert "no file absent.py" in terminal.run("trace", "absent.py:f", status=2).stderr
    assert "model.py:FUNCTION" in terminal.run("trace", "model.py", status=2).stderr


def test_arguments_are_types_literals_and_pytrees():
    (scalar, key, tree), named = parse_arguments(["i32[]", "key[2]", "(bool[4], 'a[]')", "n=[1]"])
    assert (scalar.shape, scalar.dtype, named) == ((), "int32", {"n": [1]})
    assert key.shape == (2,) and jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
    assert (tree[0].dtype, tree[1]) == ("bool", "a[]")
    for word in ("f32[8,", "f33[2]", "f32[-1]", "f32[n]", "f32[1.5]", "mean", "", "print(1)"):
        with pytest.raises(UsageError, match=re.escape(f"Cannot read the argument `{word}`")):
            parse_arguments([word])


def test_a_missing_function_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", [])
    path = tmp_path / "model.py"
    for source, name, message in [
        ("def loss(): ...", "los", "Did you mean `loss`"),
        ("loss = 3", "loss", "is no function"),
        ("\ndef loss(:", "loss", "line 2 raised SyntaxError"),
        ("import absent\ndef loss(): ...", "loss", "line 1 raised ModuleNotFoundError"),
    ]:
        path.write_text(source)
        with pytest.raises(UserError, match=message):
            load_function(path, name)


def test_a_kata_is_traced_at_80_columns_and_leaves_no_file(terminal):
    screen = terminal.run("trace", "3", COLUMNS="80", PYTHONIOENCODING="ascii").stdout
    assert re.search(r"8 \| +for t in range\(n_steps\): +# tracer: n_steps i32\[\]\n", screen)
    assert "x Crime 3: Python loops" in screen
    assert max(len(line) for line in screen.splitlines() if "buggy.py" not in line) <= 80
    assert not terminal.work.exists()


def test_a_kata_that_never_ends_or_dies_or_does_not_load_is_reported(grader, submit):
    trace = trace_answer(grader, submit(answer("while True:\n    pass")), (), 2)
    assert trace.stop.exception is None and trace.stop.at.line in (7, 8)
    for source, message in [
        (answer("os._exit(3)"), "exited with status 3"),
        ("def td_target(:", "SyntaxError on line 1"),
        ("def td_target(x): ...", "cannot be called with 3 arguments"),
    ]:
        with pytest.raises(UserError, match=message):
            trace_answer(grader, submit(source), (), 60)


def test_grading_labels_prints_and_points_a_breakpoint_to_debug(grade):
    verdict = grade(answer("print('reward', reward)\nbreakpoint()"))
    assert verdict.passed
    (note,) = verdict.notes
    assert "line 8" in note and "`jaxcrimes debug 6`" in note
    traced, *eager = verdict.printed
    assert "traced" in traced.during and "Tracer" in traced.text
    assert len({step.during for step in eager}) == len(eager) > 1
    assert "".join(step.text for step in verdict.printed) == verdict.output
    screen = squeezed(screen_text(verdict_view(verdict)))
    assert all(squeezed(f"When {step.during}: {step.text}") in screen for step in eager)


def test_debug_stops_at_a_breakpoint_on_the_input_that_grade_showed(terminal):
    path = terminal.write("6", answer("breakpoint()").replace("0.9", "0.8"))
    (terminal.folder / "mine.py").write_text("# mine")
    for taken in (path, "mine.py", terminal.work / COURSE.kata("3").file_name):
        terminal.run("debug", "6", "--script", taken, status=2)
    assert (terminal.folder / "mine.py").read_text() == "# mine"

    shown = terminal.run("grade", "6", status=1).stdout
    reward = float(re.search(r"reward += (\S+)", shown)[1])
    debug = terminal.start("debug", "6", stdin=subprocess.PIPE)
    out, errors = debug.communicate("p 'seen', float(reward)\nc\n", timeout=120)
    assert debug.returncode == 0, errors
    assert float(re.search(r"'seen', (\S+)\)", out)[1]) == pytest.approx(reward)
    assert "expected" in out and "result:" in out


def run(call, kata, tmp_path, capsys, monkeypatch):
    """What the script for a call prints."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "call.py").write_text(debug_script(kata, call, "one\nraise SystemExit"))
    runpy.run_path(str(tmp_path / "call.py"))
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("kata", "expected"),
    [
        ("3", r"result: .*under jax.jit.*TracerIntegerConversionError"),
        ("12", r"result: .*under jax.grad.*gradient for \w+: .*nan"),
    ],
)
def test_a_failure_under_a_transformation_is_repeated_under_it(
    kata, expected, grader, submit, tmp_path, capsys, monkeypatch
):
    kata = COURSE.kata(kata)
    call = failing_call(grader, submit(kata.starter, kata), 0)
    assert re.search(expected, run(call, kata, tmp_path, capsys, monkeypatch), re.S)


@pytest.fixture
def debugged(grader, submit, tmp_path, capsys, monkeypatch):
    """What `debug` prints once these statements are put in a right answer to kata 6."""
    kata = COURSE.kata("6")
    call = failing_call(grader, submit(answer(), kata), 0)

    def debugged(body):
        Path(call.verdict.file).write_text(answer(body))
        return run(call, kata, tmp_path, capsys, monkeypatch)

    return debugged


def test_debug_shows_values_inside_loops_and_transformations(debugged):
    body = """\
def show(name, x):
    print(name, x, sep="=")
    return x
xs = jnp.array([1.5, 2.5])
jax.lax.scan(lambda total, x: (show("scan", total + x), x), 0.0, xs)
jax.lax.fori_loop(0, 2, lambda i, x: show("fori", x + xs[i]), 1.0)
jax.lax.while_loop(lambda x: x < 3, lambda x: show("while", 2 * x), 1.0)
jax.lax.map(lambda x: show("map", x), xs, batch_size=2)
jax.lax.cond(xs[0] > 0, lambda: show("cond", xs[0]), lambda: show("other", xs[1]))
jax.grad(jax.checkpoint(lambda x: show("grad", x)))(xs[1])"""
    shown = debugged(body).split()
    wanted = "scan=1.5 scan=4.0 fori=2.5 fori=5.0 while=2.0 while=4.0 map=1.5 map=2.5 cond=1.5"
    assert shown[:10] == [*wanted.split(), "grad=2.5"]


def test_stepping_neither_hides_an_error_nor_makes_one(debugged, capsys):
    grows = "jax.lax.scan(lambda c, x: (print(c) or c + jnp.ones(2), x), 0.0, jnp.ones(2))"
    with pytest.raises(TypeError, match="carry"):
        debugged(grows)
    assert "[1. 1.]" in capsys.readouterr().out
    empty = "jax.lax.scan(lambda c, x: (c, x), 0.0, jnp.ones(0))\nprint('after')"
    assert "after\nresult:" in debugged(empty)
    counts = "n = iter(range(9))\nreward += jax.lax.map(lambda x: x * next(n), jnp.ones(3)).sum()"
    assert "as JAX normally runs it, it gives:" in debugged(counts)


def test_a_simulated_call_cannot_be_debugged(grader, submit):
    kata = COURSE.kata("25")
    with pytest.raises(UserError, match="no input to debug"):
        failing_call(grader, submit(kata.starter, kata), 0)


def test_the_input_is_the_one_that_raises(grader, submit, tmp_path, capsys, monkeypatch):
    kata = COURSE.kata("3")
    picky = "    if not isinstance(n_steps, jax.core.Tracer):\n        1 // (int(n_steps) - 1)\n"
    source = kata.solution.replace("    return jax.lax", f"{picky}    return jax.lax")
    call = failing_call(grader, submit(source, kata), 0)
    with pytest.raises(ZeroDivisionError):
        run(call, kata, tmp_path, capsys, monkeypatch)


def test_a_hidden_case_is_never_given_away(terminal):
    folder = one_kata_pack(terminal.folder / "pack")
    (folder / "hidden.py").write_text(
        "import numpy as np\nfrom jaxcrimes.course import Case\n"
        "def cases(rng, size):\n"
        "    yield Case('secret', 7654321.0, np.arange(size * 1.0), np.ones(size))\n"
    )
    terminal.write("6", answer("reward = jnp.where(reward > 1e6, 0, reward)"))
    said = terminal.run("debug", "6", "--course", folder.parent, "--script", "call.py").stdout
    assert "keeps back" in said
    assert not re.search(r"secret|7\.?654", said + (terminal.folder / "call.py").read_text())
    subprocess.run([sys.executable, terminal.folder / "call.py"], check=True, capture_output=True)
