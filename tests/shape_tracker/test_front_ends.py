"""The report, the notebook table, retry mode and the script runner."""

import io
import runpy
import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest
from IPython.core.formatters import DisplayFormatter
from jax import lax

from jaxcrimes.shape_tracker import (
    JaxShapeTracker,
    explain_shape_error,
    track_when_shape_mismatch,
)
from jaxcrimes.shape_tracker.__main__ import main


class Terminal(io.StringIO):
    def isatty(self):
        return True


def mismatch():
    z = jnp.ones((2, 3, 4)).sum(axis=2)
    weight = jnp.ones((7, 5))
    return z @ weight


def report_on(stream, function=mismatch):
    with pytest.raises((TypeError, ValueError)), JaxShapeTracker(file=stream) as tracker:
        function()
    return tracker


def test_the_report_goes_to_stderr_in_order(capsys):
    tracker = report_on(None)
    out, report = capsys.readouterr()
    parts = [
        "Recent operations",
        "reduce_sum  (2, 3, 4) -> (2, 3)",
        "the operation that failed",
        f"test_front_ends.py:{tracker.failure.line}  return z @ weight",
        "dot_general  (2, 3), (7, 5)",
        "Where `z` (2, 3) came from",
    ]
    positions = [report.index(part) for part in parts]
    assert (out, positions) == ("", sorted(positions))
    source, carets = report[positions[2] :].splitlines()[1:3]
    assert source[carets.index("^") : len(carets)] == "z @ weight"


@pytest.mark.parametrize(
    ("stream", "no_color", "coloured"),
    [(Terminal, "", True), (Terminal, "1", False), (io.StringIO, "", False)],
)
def test_colour_only_on_a_terminal(stream, no_color, coloured, monkeypatch):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    report_on(file := stream())
    assert ("\x1b[" in file.getvalue()) == coloured


def test_source_text_stays_text(tmp_path):
    script = tmp_path / "odd.py"
    lines = "import jax.numpy as jnp\nx = jnp.ones(2)  # <b>é\x1b[2J\nx + jnp.ones(3)\n"
    script.write_text(lines, encoding="utf-8")
    ascii_only = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    tracker = report_on(ascii_only, lambda: runpy.run_path(str(script)))
    assert rb"<b>\xe9\x1b[2J" in ascii_only.buffer.getvalue()
    assert r"&lt;b&gt;é\x1b[2J" in tracker._repr_html_()


def test_a_notebook_shows_tables():
    tracker = report_on(io.StringIO())
    for shown, rows in [(tracker, 4), (tracker.history, 3), (tracker.failure, 1)]:
        table = DisplayFormatter().format(shown)[0]["text/html"]
        assert table.count("<tr") == 1 + rows
        assert "(7, 5)" in table


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda: JaxShapeTracker(-1), ValueError, "0 to keep all"),
        (lambda: JaxShapeTracker("5"), TypeError, "must be an integer"),
        (lambda: JaxShapeTracker(file="out.txt"), TypeError, "open"),
        (lambda: JaxShapeTracker().origins({}), TypeError, "one of its leaves"),
        (lambda: JaxShapeTracker().origins(jnp.ones(2), 1), ValueError, "no axis 1"),
        (lambda: track_when_shape_mismatch(3), TypeError, "lambda"),
        (lambda: explain_shape_error("oops"), TypeError, "needs an exception"),
    ],
)
def test_bad_input(call, error, advice):
    with pytest.raises(error, match=advice):
        call()


@pytest.mark.parametrize(
    ("options", "runs"), [({}, 2), ({"disable_jit": True}, 2), ({"rerun": False}, 1)]
)
def test_retry_after_a_shape_error(options, runs, capsys):
    def work():
        jit_disabled.append(jax.config.jax_disable_jit)
        mismatch()

    jit_disabled = []
    with pytest.raises(TypeError, match="contracting"):
        track_when_shape_mismatch(work, **options)
    report = capsys.readouterr().err
    assert jit_disabled == [False, options.get("disable_jit", False)][:runs]
    assert not jax.config.jax_disable_jit
    assert report.count("axis 1 of `z` has 3 and axis 0 of `weight` has 7") == 1
    assert ("Recent operations" in report) == (runs == 2)


def test_retry_runs_once_without_a_shape_error(capsys):
    calls = []
    assert track_when_shape_mismatch(lambda: calls.append(1) or 42) == 42
    with pytest.raises(KeyError):
        track_when_shape_mismatch(lambda: calls.append(2) or {}["shape"])
    assert (calls, capsys.readouterr().err) == ([1, 2], "")


def test_retry_explains_an_error_that_the_second_run_lacks(capsys):
    def grow():
        lax.scan(lambda c, x: (jnp.append(c, x), None), jnp.ones(1), jnp.ones(2))

    with pytest.raises(TypeError, match="carry"):
        track_when_shape_mismatch(grow, disable_jit=True)
    report = capsys.readouterr().err
    assert "starts with shape (1,)" in report
    assert "the second run did not fail" in report


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("ending", ["sys.exit(3)", "raise KeyError('lost')"])
def test_a_script_runs_as_python_runs_it(ending, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/sibling.py").write_text("NAME = 'sibling'")
    (tmp_path / "app/main.py").write_text(
        "import pickle, sys, sibling\n"
        "class Thing: pass\n"
        "print(sys.argv, __name__, __file__, sys.path[0], sibling.NAME, pickle.dumps(Thing))\n"
        f"{ending}\n"
    )
    command = ["app/main.py", "--help", "two words"]
    plain = python(*command, cwd=tmp_path)
    tracked = python("-m", "jaxcrimes.shape_tracker", *command, cwd=tmp_path)
    assert "sibling" in plain.stdout
    assert vars(tracked) | {"args": None} == vars(plain) | {"args": None}


@pytest.mark.parametrize("first", ["jax", "jaxcrimes.shape_tracker._tracker"])
def test_a_script_configures_jax_itself_and_ends_with_the_report(first, tmp_path):
    (tmp_path / "bad.py").write_text(
        "import os; os.environ['JAX_ENABLE_X64'] = '1'\n"
        f"import {first}, jax.numpy as jnp\n"
        "print((x := jnp.ones(3)).dtype)\n"
        "x.reshape(2, 2)\n"
    )
    result = python("-m", "jaxcrimes.shape_tracker", "bad.py", cwd=tmp_path)
    traceback, _, report = result.stderr.partition("Recent operations")
    assert (result.returncode, result.stdout) == (1, "float64\n")
    assert "TypeError: cannot reshape" in traceback
    assert "bad.py:4  x.reshape(2, 2)" in report


@pytest.mark.parametrize(("argv", "problem"), [([], "name the script"), (["no.py"], "no such")])
def test_script_usage_errors(argv, problem, capsys):
    assert main(argv) == 2
    assert problem in capsys.readouterr().err


def test_importing_starts_no_backend_and_python_c_is_user_code(tmp_path):
    program = (
        "from jaxcrimes.shape_tracker import JaxShapeTracker\n"
        "import jax, jax.numpy as jnp\n"
        "jax.config.update('jax_num_cpu_devices', 2)\n"  # refused once a backend is running
        "with JaxShapeTracker():\n"
        "    jnp.ones(2) + jnp.ones(3)\n"
    )
    report = python("-c", program, cwd=tmp_path).stderr
    assert "<string>:5" in report
    assert "broadcast_in_dim  -> (2,)" in report
    assert "add  (2,), (3,)" in report
