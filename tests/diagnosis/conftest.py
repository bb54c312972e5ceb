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


def report_of(launcher, words, script, folder, job="run"):
    report = folder / "report.json"
    with launcher.start() as child:
        words = [*words, "--report", str(report), str(script)]
        child.run(f"forked_command:{job}", 200, words=words)
    return json.loads(report.read_text()) | {"output": child.output}


@pytest.fixture
def run_profile(launcher, tmp_path):
    """The report of `jaxcrimes profile` on some source, where a cost counts however short it is."""

    def run_profile(source, *options):
        (script := tmp_path / "program.py").write_text(source)
        words = ["profile", "--least-seconds", "0", *options]
        return report_of(launcher, words, script, tmp_path)

    return run_profile


@pytest.fixture
def run_deep(launcher, tmp_path):
    """The report of `jaxcrimes run --deep` on a file, with its output under "output"."""

    def run_deep(script, job="run"):
        if "nnx" in script.read_text():  # It imports private names, so it can lag behind a new JAX.
            pytest.importorskip("flax.nnx", exc_type=ImportError)
        return report_of(launcher, ["run", "--deep"], script, tmp_path, job)

    return run_deep


@pytest.fixture
def run_source(run_deep, tmp_path):
    def run_source(source, job="run"):
        (tmp_path / "program.py").write_text(source)
        return run_deep(tmp_path / "program.py", job)

    return run_source
