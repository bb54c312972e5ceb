import contextlib
import os
import signal

import jax
import psutil
import pytest
from support import COURSE, Terminal

from jaxcrimes.grading import Grader, Submission

# shard_map needs several devices, and their number is fixed once the backend starts.
jax.config.update("jax_num_cpu_devices", 4)
os.environ["JAXCRIMES_RAISE_FAULTS"] = "1"
# A suite that a script starts with `&` ignores Ctrl-C, and so would every program that it runs.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The commands keep what they compile there, and not in the home of whoever runs the tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("user-cache"))


@pytest.fixture(scope="session")
def grader():
    with Grader(timeout=120, one_author=True) as shared:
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
