"""The program that a launcher runs: a fork server or their template, a child, or the imports."""

import gc
import importlib
import sys

from jaxcrimes.processes._confinement import limit_this_process
from jaxcrimes.processes._serve import serve_requests

if __name__ == "__main__":
    preload, mode, *options = sys.argv[1:]
    gc.disable()
    importlib.import_module(preload)
    # Collections would otherwise copy every page of a fork, to find no garbage in them.
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    if "confined" in options:
        limit_this_process()
    if mode == "server":
        from jaxcrimes.processes._fork_server import serve_forks

        serve_forks()
    elif mode == "template":
        from jaxcrimes.processes._fork_server import serve_servers

        serve_servers()
    elif mode == "child":
        serve_requests()
