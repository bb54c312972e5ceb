"""`jaxcrimes fix` and the edit that `run` shows: files, patches, effects and katas."""

import json
import stat
import subprocess
import sys

import pytest
from support import COURSE, squeezed

pytestmark = pytest.mark.usefixtures("warm")

BROKEN = "import jax\n# café\nprint(jax.jit(lambda x: max(x, 0.0))(1.0))\n"
MENDED = BROKEN.replace("\n", "\nimport jax.numpy as jnp\n", 1).replace("max(", "jnp.maximum(")
FORMS = {
    "windows": lambda text: ("\ufeff" + text).replace("\n", "\r\n").encode(),
    "latin-1": lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
    "no last line ending": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def edits(terminal):
    terminal.environment["JAXCRIMES_EDIT_SECONDS"] = "200"
    return terminal


def put(terminal, source, name="job.py"):
    (terminal.folder / name).write_text(source, "utf-8")
    return terminal.folder / name


@pytest.mark.thorough
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_git_takes_the_patch_and_the_file_keeps_its_form(terminal, form):
    job = terminal.folder / "my job.py"
    job.write_bytes(form(BROKEN))
    command = [sys.executable, "-m", "jaxcrimes", "fix", job.name]
    patch = subprocess.run(command, cwd=job.parent, capture_output=True, check=True).stdout
    assert job.read_bytes() == form(BROKEN)
    subprocess.run(["git", "apply"], cwd=job.parent, input=patch, check=True)
    assert job.read_bytes() == form(MENDED)


def test_apply_mends_an_imported_module_through_a_link_and_keeps_its_mode(terminal):
    put(terminal, "import sys\nsys.path.append('.')\nimport model\n")
    real = put(terminal, BROKEN, "real.py")
    real.chmod(0o750)
    (terminal.folder / "model.py").symlink_to(real)
    result = terminal.run("fix", "--apply", "job.py")
    assert real.read_text("utf-8") == MENDED
    assert (terminal.folder / "model.py").is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o750
    assert result.stdout.startswith("--- a/real.py\n+++ b/real.py\n")
    assert result.stderr.startswith("This runs the program more than once")


@pytest.mark.thorough
def test_a_file_that_changes_meanwhile_is_refused(terminal):
    job = put(terminal, BROKEN + "open(__file__, 'a').write('# mine\\n')\n")
    result = terminal.run("fix", "--apply", "job.py", status=1)
    assert "has changed since the program read it" in result.stderr
    assert job.read_text("utf-8").endswith("# mine\n")
    assert "jnp" not in job.read_text("utf-8")


@pytest.mark.thorough
def test_an_installed_package_is_never_edited(terminal):
    (terminal.folder / "site-packages").mkdir()
    job = put(terminal, BROKEN, "site-packages/job.py")
    result = terminal.run("fix", "--apply", job, status=1)
    assert (result.stdout, job.read_text("utf-8")) == ("", BROKEN)


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("print('fine')", 0, "nothing to mend"),
        ("{}['lost']", 1, "KeyError: 'lost'"),
        ("import os; os._exit(3)", 1, "ended with status 3"),
    ],
)
def test_a_program_that_gets_no_edit(terminal, source, status, words):
    result = terminal.run("fix", put(terminal, source), status=status)
    assert (result.stdout, words in squeezed(result.stderr)) == ("", True)


def test_run_shows_the_edit_and_repeats_no_effect(edits):
    source = """
import jax
calls, batches = [], iter([1.0, 2.0])
def save(x):
    open("saved", "w").close()
def step(x):
    calls.append(1)
    print("traced")
    return jax.numpy.round(float(x))
save(jax.jit(step)(next(batches)))
"""
    result = edits.run("run", "--report", "r.json", put(edits, source), status=1)
    report = json.loads((edits.folder / "r.json").read_text())
    assert "+    return jax.numpy.round(jnp.astype(x, float))\n" in report["findings"][0]["edit"]
    assert "-    return jax.numpy.round(float(x))\n" in result.stderr
    assert "without `jit`, on its own inputs and on 6 nearby ones" in squeezed(result.stderr)
    assert (result.stdout, (edits.folder / "saved").exists()) == ("traced\n", False)


@pytest.mark.thorough
def test_a_trial_stops_before_the_call_writes_a_file(edits):
    source = "import jax, numpy\ndef f(x):\n y = max(x, 0.0)\n numpy.save('out', 1)\n return y\n"
    result = edits.run("run", put(edits, source + "jax.jit(f)(1.0)"), status=1)
    assert ("Edit:" in result.stderr, (edits.folder / "out.npy").exists()) == (False, False)


@pytest.mark.thorough
def test_a_trial_that_would_never_end_is_given_up(edits):
    edits.environment["JAXCRIMES_EDIT_SECONDS"] = "1"
    source = "import jax\ndef f(x):\n while x > 0:\n  x = x + 1\n return x\njax.jit(f)(1.0)"
    result = edits.run("run", put(edits, source), status=1)
    assert ("Crime 3" in result.stderr, "Edit:" in result.stderr) == (True, False)


@pytest.mark.thorough
def test_edits_that_mean_different_things_are_shown_and_not_applied(terminal):
    source = "import jax.numpy as jnp\nx, y = jnp.eye(3, 4), jnp.arange(3.0)\nprint(x + y)\n"
    job = put(terminal, source)
    result = terminal.run("fix", "--apply", job, status=1)
    assert (result.stdout, job.read_text()) == ("", source)
    assert "+print(x.T + y)" in result.stderr
    assert "+print(x + y[:, None])" in result.stderr


@pytest.mark.parametrize("name", [COURSE.kata("2").file_name, "copied.py"])
@pytest.mark.thorough
def test_a_learner_gets_no_edit(edits, name):
    starter = COURSE.kata("2").starter + "\njax.jit(strut_force)(0.1, 0.2)\n"
    job = put(edits, starter, name)
    assert "Edit:" not in edits.run("run", job, status=1).stderr
    result = edits.run("fix", "--apply", job, status=1)
    assert "finding the edit is the exercise" in squeezed(result.stderr)
    assert (result.stdout, job.read_text()) == ("", starter)


@pytest.mark.thorough
def test_pytest_shows_the_edit_and_later_tests_see_the_original(edits):
    suite = """
import jax, pytest
calls = []
@jax.jit
def floor(x):
    calls.append(1)
    return 2 * float(x)
def test_first():
    assert floor(1.0) == 1
def test_second():
    assert calls == [1] and jax.numpy not in globals().values()
    with pytest.raises(TypeError):
        floor(1.0)
"""
    put(edits, suite, "test_it.py")
    command = [sys.executable, "-m", "pytest", "--jaxcrimes", "test_it.py"]
    done = subprocess.run(
        command, cwd=edits.folder, env=edits.environment, capture_output=True, text=True
    )
    assert "+    return 2 * jnp.astype(x, float)" in done.stdout
    assert "1 failed, 1 passed" in done.stdout


@pytest.mark.thorough
def test_the_sentence_of_an_edit_that_fails_is_dropped(edits):
    """The product outgrows 32 bits, which Python's own loop does not mind."""
    source = (
        "import jax\ndef f(n):\n p = 1\n for _ in range(n):\n  p *= 1000\n return p % 7\n"
        "for n in (5, 6):\n jax.jit(f)(n)"
    )
    advice = squeezed(edits.run("run", put(edits, source), status=1).stderr).partition("Try:")[2]
    assert ("static_argnames" in advice, "fori_loop" in advice) == (True, False)
