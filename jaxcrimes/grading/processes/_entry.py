"""The program that a launcher runs: a fork server, one spawned child, or only the imports."""

import gc
import importlib
import sys

from jaxcrimes.grading.processes._confinement import limit_this_process
from jaxcrimes.grading.processes._serve import serve_requests

# None of these may make an array: a fork hangs once JAX's backend has started its threads.
_PRELOADED = ("jaxcrimes.grading.worker", "jaxcrimes.grading.judge", "jaxcrimes.assertion")


def _preload() -> None:
    gc.disable()
    for name in _PRELOADED:
        importlib.import_module(name)
    importlib.import_module("jaxcrimes._jax_compat.exporting").preload()
    # Collections would otherwise copy every page of a fork, to find no garbage in them.
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    _preload()
    if "confined" in sys.argv:
        limit_this_process()
    if sys.argv[1] == "server":
        from jaxcrimes.grading.processes._fork_server import serve_forks

        serve_forks()
    elif sys.argv[1] == "child":
        serve_requests()
