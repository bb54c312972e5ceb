"""A job for a forked child: the real command line, with its imports and its grader's already done.

The command's fork server is a fork too, where it would be a new Python. Its workers and judges are
as new as ever.
"""

import importlib
import multiprocessing
import os
import sys
from pathlib import Path

from jaxcrimes.cli import main
from jaxcrimes.grading import _grader
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.processes._fork_server import serve_forks

importlib.import_module("jaxcrimes.grading._preload")
for name in main.commands:
    importlib.import_module(f"jaxcrimes.cli._{name}")


class ForkedLauncher(Launcher):
    def _start_server(self, control, log):
        server = multiprocessing.get_context("fork").Process(target=serve, args=(control, log))
        server.start()

        def end():
            server.kill()
            server.join()

        return end


def serve(control, log):
    os.setsid()
    for standard, stream in enumerate((control, log, log)):
        os.dup2(stream.fileno(), standard)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    serve_forks()


def run(report, words, folder, environment, outputs):
    os.chdir(folder)
    # It is forked now, since the command may ask for it when other threads hold locks.
    with ForkedLauncher() as launcher:
        ready = [launcher] if words[:1] in (["kata"], ["watch"], ["grade"]) else []
        _grader.Launcher = lambda: ready.pop() if ready else Launcher()
        os.environ.clear()
        os.environ.update(environment)
        with Path(outputs, "out").open("w") as out, Path(outputs, "err").open("w") as err:
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__ = out, err
            sys.argv = ["jaxcrimes", *words]
            try:
                main(prog_name="jaxcrimes")
            except SystemExit as end:
                return end.code or 0
