import json
import os
from pathlib import Path

import pytest

from jaxcrimes.processes import Launcher, _launcher


@pytest.fixture(scope="session")
def launcher():
    """Its children have JAX's own defaults, as a user's program has."""
    settings = {"JAX_PLATFORMS": "cpu", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_launcher, "_FIXED_ENVIRONMENT", settings)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent.parent), os.pathsep)
        started = Launcher("forked_command")
    with started:
        yield started


@pytest.fixture
def run_deep(launcher, tmp_path):
    """The report of `jaxcrimes run --deep` on a file, with its output under "output"."""

    def run_deep(script, job="run"):
        if "nnx" in script.read_text():  # It imports private names, so it can lag behind a new JAX.
            pytest.importorskip("flax.nnx", exc_type=ImportError)
        report = tmp_path / "report.json"
        words = ["run", "--deep", "--report", str(report), str(script)]
        with launcher.start() as child:
            child.run(f"forked_command:{job}", 200, words=words)
        return json.loads(report.read_text()) | {"output": child.output}

    return run_deep


@pytest.fixture
def run_source(run_deep, tmp_path):
    def run_source(source, job="run"):
        (tmp_path / "program.py").write_text(source)
        return run_deep(tmp_path / "program.py", job)

    return run_source
