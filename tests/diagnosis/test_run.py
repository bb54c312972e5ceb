"""`jaxcrimes run` is `python`, with a diagnosis at the end."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import squeezed

CRIME = "import jax\n@jax.jit\ndef f(x, n):\n    return [x for _ in range(n)]\nf(1.0, 2)\n"


def python(script, folder):
    return subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)


def test_a_crime_is_shown_after_the_traceback_and_reported(terminal):
    (terminal.folder / "job.py").write_text("import os; os.chdir('..')\n" + CRIME)
    errors = terminal.run("run", "--report", "out/report.json", "job.py", status=1).stderr
    diagnosis = squeezed(errors[errors.index("Crime 3: ") :])
    assert "5 | return [x for _ in range(n)] | ^^^^^^^^ " in diagnosis
    assert "the argument `n` of `f`" in diagnosis
    assert 'static_argnames="n"' in diagnosis
    assert diagnosis.endswith("`jaxcrimes explain loops`, and practise with `jaxcrimes kata 3`")
    report = json.loads((terminal.folder / "out/report.json").read_text())
    assert (report["format"], report["exception"]) == (1, "TracerIntegerConversionError")
    assert [(f["crime"], f["line"]) for f in report["findings"]] == [("loops", 5)]


def test_a_path_wider_than_the_screen_stays_on_one_line(terminal):
    name = f"{'long' * 12}.py"
    (terminal.folder / name).write_text(CRIME)
    assert f"{name}:4" in terminal.run("run", name, status=1, COLUMNS="40").stderr.splitlines()


@pytest.mark.parametrize(
    "source",
    [
        "import jax\njax.jit(lambda x: {}['key'])(1.0)\n",
        "def broken(:\n",
        "import sys\nprint('bye')\nsys.exit('no data')\n",
    ],
    ids=["no crime", "syntax error", "exit"],
)
def test_anything_else_looks_as_it_does_under_python(source, terminal):
    (terminal.folder / "job.py").write_text(source)
    plain = python("job.py", terminal.folder)
    ours = terminal.run("run", "--deep", "job.py", status=plain.returncode)
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)


def test_a_missing_script_gets_pythons_message(terminal):
    plain = python("absent.py", terminal.folder).stderr.partition(": ")[2]
    assert terminal.run("run", "absent.py", status=2).stderr.endswith(plain)


def test_a_report_never_replaces_a_program(terminal):
    (terminal.folder / "job.py").write_text("mine")
    assert "overwrite" in terminal.run("run", "--report", "job.py", "job.py", status=2).stderr
    assert (terminal.folder / "job.py").read_text() == "mine"


def test_the_program_keeps_its_arguments_its_settings_and_its_effects(terminal):
    (terminal.folder / "sibling.py").write_text("NAME = 'sibling'")
    (terminal.folder / "job.py").write_text("""
import os, sys
os.environ["JAX_ENABLE_X64"] = "1"
import jax, jax.numpy as jnp, sibling
from jax.experimental import io_callback
heard = []
def listen(i):
    heard.append(int(i))
    return i
@jax.jit
def pick(x, i):
    jax.debug.print("picking")
    return x[io_callback(listen, i, i)] + x[i] + jax.grad(jnp.sqrt)(-1.0)
result = pick(jnp.ones(3), 1)
jax.effects_barrier()
print(__name__, sys.argv, sibling.NAME, result.dtype, heard)
sys.exit(7)
""")
    result = terminal.run("run", "--deep", "job.py", "--deep", "-h", status=7)
    assert result.stdout == "picking\n__main__ ['job.py', '--deep', '-h'] sibling float64 [1]\n"
    said = (
        "job.py:14: `--deep` did not look into all of this, because it would run a callback again."
    )
    assert " ".join(result.stderr.split()) == said


def test_strict_turns_a_finding_into_a_failure(terminal):
    (terminal.folder / "job.py").write_text("import jax.numpy as jnp\njnp.ones(2)[2]\n")
    assert "Crime 11" in terminal.run("run", "--deep", "--strict", "job.py", status=1).stderr
    terminal.run("run", "--strict", "job.py", status=0)


def test_what_may_be_meant_is_shown_as_possible_and_is_no_failure(terminal):
    source = "import jax.numpy as jnp\nprint(jnp.ones((3, 2))[:, :1] * jnp.ones(3))\n"
    (terminal.folder / "job.py").write_text(source)
    assert "Possibly Crime 9" in terminal.run("run", "--deep", "--strict", "job.py").stderr


def test_a_loop_that_computes_each_state_from_the_first_is_no_certain_mistake(run_source):
    source = (
        "import jax, jax.numpy as jnp\n"
        "first = jnp.ones(2)\n"
        "print(jax.lax.scan(lambda _, t: (first * jnp.exp(-t),) * 2, first, jnp.ones((3, 2))))\n"
    )
    assert [finding["is_certain"] for finding in run_source(source)["findings"]] == [False]


def test_an_error_that_no_rule_knows_gets_its_line_and_values(terminal):
    source = (
        "import jax\nn = 2\njax.jit(lambda b: jax.numpy.pad(b['x'], n, 'sideways'))({'x': 1.0})"
    )
    (terminal.folder / "job.py").write_text(source)
    screen = squeezed(terminal.run("run", "job.py", status=1).stderr.partition("No rule knows")[2])
    assert "job.py:3" in screen
    assert '`b["x"]` has shape () and dtype float32, and is traced' in screen
    assert "`n` is the Python value 2" in screen
    assert "Crime" not in screen


BROKEN_RULE = """
import jax.numpy as jnp
from jaxcrimes.diagnosis.rules import out_of_bounds
out_of_bounds.quote = None
print(jnp.ones(2)[2])
"""


def test_a_rule_that_crashes_is_owned_up_to(terminal):
    (terminal.folder / "job.py").write_text(BROKEN_RULE)
    words = "run", "--deep", "--report", "report.json", "job.py"
    result = terminal.run(*words, JAXCRIMES_RAISE_FAULTS="")
    assert result.stdout == "1.0\n"
    assert "`index-past-the-end` could not run" in squeezed(result.stderr)
    report = json.loads((terminal.folder / "report.json").read_text())
    assert [failed["rule"] for failed in report["failed_rules"]] == ["index-past-the-end"]


def test_under_test_a_rule_that_crashes_is_raised(run_source):
    assert run_source(BROKEN_RULE)["exception"] == "TypeError"


def test_calls_that_were_skipped_are_counted(run_source):
    report = run_source("""
import jax, jax.numpy as jnp
from jaxcrimes.diagnosis.watching import group
pick = jax.jit(lambda x, i: x[i])
x = jnp.ones(2)
pick(x, 0)
group._ALLOWANCE_SECONDS = -100
pick(x, 1), pick(x, 5)
""")
    assert (report["findings"], report["coverage"]["skipped"]) == ([], 2)
    assert "To save time" in report["output"]


def test_loud_crimes_are_named_without_any_capability(terminal):
    (terminal.folder / "job.py").write_text(CRIME)
    result = terminal.run("run", "--deep", "job.py", status=1, JAXCRIMES_WITHOUT="all")
    assert "Crime 3" in result.stderr
    assert "job.py:4" in result.stderr
    assert "does less" in result.stderr


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (CRIME, "Crime 3: "),
        (
            "import jax.numpy as jnp\nm = jnp.ones((2, 3))\nv = jnp.ones(2)\nm + v\n",
            "axis 1 of `m` has 3 and axis 0 of `v` has 2",
        ),
    ],
    ids=["loop", "shapes"],
)
def test_a_crime_is_named_with_private_jax_out_of_reach(source, told, terminal):
    (terminal.folder / "job.py").write_text(source)
    blocker = str(Path(__file__).parents[1] / "grading/no_private_jax")
    errors = terminal.run("run", "--deep", "job.py", status=1, PYTHONPATH=blocker).stderr
    assert told in squeezed(errors)
    assert "job.py:4" in errors
    assert "does less" in errors


def test_an_instruction_without_a_line_breaks_no_observer(run_source):
    """Python adds such instructions to generators and to handlers of exceptions."""
    report = run_source("""
import jax
def halves(x):
    yield from (x / 2 for _ in range(2))
@jax.jit
def f(x):
    try:
        next(iter(()))
    except StopIteration as error:
        first = next(halves(x))
    return first + sum(half for half in halves(x)) + any(n < 2 for n in range(3))
f(1.0)
""")
    assert (report["exception"], report["findings"], report["failed_rules"]) == (None, [], [])


def test_the_search_for_a_missing_vmap_repeats_no_effect(run_source):
    report = run_source(
        "import jax.numpy as jnp\n"
        "def dense(weight, bias, x):\n"
        "    print('visit' + 'ed')\n"
        "    return weight @ x + bias\n"
        "dense(jnp.ones((6, 4)), jnp.ones(6), jnp.ones((8, 4)))\n"
    )
    assert report["output"].count("visited") == 1
    assert [finding["line"] for finding in report["findings"]] == [4]
