import jax
import pytest
from support import COURSE, Terminal

from jaxcrimes.grading import Grader, Submission

# shard_map needs several devices, and their number is fixed once the backend starts.
jax.config.update("jax_num_cpu_devices", 4)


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
    return Terminal(folder)
