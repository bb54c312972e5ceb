import json
from pathlib import Path

import pytest

from jaxcrimes.grading.processes import Launcher
from jaxcrimes.processes import _launcher


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    """Its children have JAX's own defaults, as a user's program has."""
    settings = {"JAX_PLATFORMS": "cpu", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
    # Compiling the same small operations again for each program would double the time.
    settings["JAX_COMPILATION_CACHE_DIR"] = str(tmp_path_factory.mktemp("compiled"))
    settings["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_launcher, "_FIXED_ENVIRONMENT", settings)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
        started = Launcher()
    with started:
        yield started


@pytest.fixture
def run_deep(launcher, tmp_path):
    """The report of `jaxcrimes run --deep` on a file, with its output under "output"."""

    def run_deep(script):
        report = tmp_path / "report.json"
        words = ["run", "--deep", "--report", str(report), str(script)]
        with launcher.start() as child:
            child.run("forked_command:run", 200, words=words)
        return json.loads(report.read_text()) | {"output": child.output}

    return run_deep
