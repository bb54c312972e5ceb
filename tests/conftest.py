import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

import jax
import psutil
import pytest
from compiling import SHARED_CACHE, compile_quickly, shared_cache
from support import COURSE, Terminal

from jaxcrimes.grading import Grader, Submission
from jaxcrimes.processes import Launcher

# shard_map needs several devices, and their number is fixed once the backend starts.
jax.config.update("jax_num_cpu_devices", 4)
os.environ["JAXCRIMES_RAISE_FAULTS"] = "1"
# The tests of edits switch them on. Any other failing program would only take longer.
os.environ["JAXCRIMES_EDIT_SECONDS"] = "0"
# A suite that a script starts with `&` ignores Ctrl-C, and so would every program that it runs.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    """The first process of a run makes one cache folder, which every other inherits."""
    if SHARED_CACHE not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="tests-cache-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[SHARED_CACHE] = folder.name
    # The commands keep what they compile there, and not in the home of whoever runs the tests.
    os.environ["XDG_CACHE_HOME"] = str(shared_cache("user"))
    compile_quickly()


@pytest.fixture(scope="session")
def grader():
    with Grader(timeout=120, one_author=True, compiled=shared_cache("workers")) as shared:
        yield shared


@pytest.fixture
def grade(grader, tmp_path):
    """Grades text or bytes as an answer to a built-in kata."""

    def grade(source, kata="6", seed=0, grader=grader):
        path = tmp_path / "answer.py"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return grader.grade(Submission.read(COURSE.kata(kata), path), seed)

    return grade


@pytest.fixture
def terminal(tmp_path):
    folder = tmp_path / "cours d'été"
    folder.mkdir()
    terminal = Terminal(folder)
    yield terminal
    # A test that fails halfway must not leave an endless loop to slow the others.
    for process in terminal.survivors():
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture(scope="session")
def warm_launcher():
    if sys.platform != "linux":
        yield None
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), os.pathsep)
        launcher = Launcher("warm_command")
    with launcher:
        yield launcher


@pytest.fixture
def warm(terminal, warm_launcher):
    """`terminal.run` and `terminal.json` fork a process that has done the imports.

    A call that passes a variable, an input or an option of Python still starts a new Python. Leave
    this out of a test of start-up, of signals or of the processes that a command leaves behind.
    """
    terminal.launcher = warm_launcher
