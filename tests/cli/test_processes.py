"""No process outlives a command, whether workers are forked or spawned."""

import signal
import sys

import pytest
from support import answer, eventually

METHODS = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
each_method = pytest.mark.parametrize("method", METHODS)
SLEEPER = (
    "import subprocess; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']"
)


@each_method
def test_a_detached_child_of_an_answer_is_killed(method, terminal):
    terminal.write("6", answer(top=f"{SLEEPER}, start_new_session=True)"))
    terminal.run("grade", "6", JAXCRIMES_START_METHOD=method)
    eventually(lambda: not terminal.survivors(), seconds=5)


@each_method
def test_a_child_that_holds_the_pipes_does_not_hide_a_death(method, terminal):
    terminal.write("6", answer(top="if os.fork(): os._exit(4)\nimport time; time.sleep(99)"))
    (verdict,) = terminal.json("grade", "6", status=1, JAXCRIMES_START_METHOD=method)["katas"]
    assert "exited with status 4" in verdict["checks"][0]["message"]
    eventually(lambda: not terminal.survivors(), seconds=5)


@each_method
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interruption_leaves_nothing_running(method, interruption, terminal):
    started = terminal.folder / "started"
    top = f"{SLEEPER})\nopen({str(started)!r}, 'w').close()\nwhile True: pass"
    terminal.write("6", answer(top=top))
    process = terminal.start("grade", "6", JAXCRIMES_START_METHOD=method)
    eventually(started.exists)
    assert len(terminal.survivors()) > 2
    process.send_signal(interruption)
    _, errors = process.communicate(timeout=20)
    eventually(lambda: not terminal.survivors(), seconds=5)
    assert "Traceback" not in errors
    assert process.returncode == (130 if interruption == signal.SIGINT else -interruption)


def test_a_broken_jax_is_the_graders_fault_and_not_a_zero(terminal, tmp_path):
    (tmp_path / "jax.py").write_text("raise ImportError('jaxlib is too old')")
    terminal.write("6", answer())
    errors = terminal.run("grade", "6", status=1, PYTHONPATH=str(tmp_path)).stderr
    assert "could not start JAX: ImportError: jaxlib is too old" in errors
    assert terminal.statuses()["6"] == "unchecked"
