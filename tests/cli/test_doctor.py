"""`doctor`, and how a failure of ours is shown."""

import json
import platform
import signal
import subprocess
import sys

import jax
import pytest
from support import answer, breaking_the_grader, squeezed

from jaxcrimes._jax_compat.capabilities import all_capabilities


def test_without_any_capability_grading_works_and_each_loss_is_named(terminal):
    terminal.write("6", answer())
    report = terminal.json("doctor", JAXCRIMES_WITHOUT="all")
    assert (report["format"], report["grading"]) == (1, True)
    assert (report["python"], report["jax"]) == (platform.python_version(), jax.__version__)
    reason = "switched off by JAXCRIMES_WITHOUT"
    assert report["capabilities"] == [
        {"name": each.name, "available": False, "without": each.without, "reason": reason}
        for each in all_capabilities()
    ]
    assert report["workspace"] == {"ok": True, "message": f"{terminal.work} (kata files: 1)"}
    assert [step["ok"] for step in report["self_check"]] == [True, True]
    assert not list((terminal.work / ".jaxcrimes").iterdir())


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        ("raise ImportError('jaxlib is too old')", "(exit status 1). ImportError: jaxlib is too"),
        ("import os; os._exit(7)", "(exit status 7)."),
    ],
)
def test_a_jax_that_does_not_import_still_gets_a_report(damage, told, terminal, tmp_path):
    (tmp_path / "jax.py").write_text(damage)
    screen = terminal.run("doctor", status=1, PYTHONPATH=str(tmp_path)).stdout
    assert f"JAX does not import {told}" in screen
    for part in (f"jax {jax.__version__}", "Sandbox", "none yet", "does not work", '"jax=='):
        assert part in screen


def test_an_exception_in_a_command_is_ours(terminal, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import json; json.dumps = None")
    broken = {"PYTHONPATH": str(tmp_path), "JAXCRIMES_TRACEBACK": ""}
    errors = terminal.run("list", "--json", status=1, **broken).stderr
    assert "The fault is in jaxcrimes, not in your files. It failed at jaxcrimes/" in errors
    assert "TypeError" in errors
    assert "Next: run `jaxcrimes doctor`" in errors
    assert "Traceback" not in errors


def test_a_broken_grader_is_never_the_learners_failure(terminal, tmp_path):
    broken = {"PYTHONPATH": breaking_the_grader(tmp_path)}
    terminal.write("6", answer())
    watch = terminal.start("watch", "6", **broken)
    try:
        screen = ""
        while "kata 6: " not in screen:
            screen += watch.stdout.readline() or pytest.fail(screen + watch.stderr.read())
    finally:
        watch.send_signal(signal.SIGINT)
        watch.communicate(timeout=30)
    assert "jaxcrimes, not in your answer. Next: run `jaxcrimes doctor`" in squeezed(screen)
    assert terminal.statuses()["6"] == "unchecked"
    report = json.loads(terminal.run("doctor", "--json", status=1, **broken).stdout)
    assert (report["grading"], report["self_check"][-1]["ok"]) == (False, False)


def test_a_star_import_needs_no_ipython():
    program = "import sys; sys.modules['IPython'] = None; from jaxcrimes import *; diagnose"
    subprocess.run([sys.executable, "-c", program], check=True)
