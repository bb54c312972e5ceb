"""`%kata 3 debug`: a cell's function on a failing input, in this kernel."""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from rich.console import Group, RenderableType

from jaxcrimes.course import Kata
from jaxcrimes.debugging import about, announcement, debug_script, run_call
from jaxcrimes.grading import Grader, Submission, failing_call
from jaxcrimes.integrations._notebook import display_screen
from jaxcrimes.render import prose, verdict_view


def debug_cell(grader: Grader, kata: Kata, source: str, seed: int) -> RenderableType:
    """What the call prints is shown as it runs. The result says what to do next."""
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as folder:
        path = Path(folder, kata.file_name)
        path.write_text(source, encoding="utf-8")
        call = failing_call(grader, Submission(kata, str(path), source), seed)
        if (failed := call.verdict.failed_check) and failed.key == "load":
            return Group(verdict_view(call.verdict), "", prose("Mend this first.", "bold"))
        display_screen(prose(f"{about(call)}\n\n{announcement(kata, call)}"))
        run_call(debug_script(kata, call, ""), _run_apart if call.devices > 1 else _run_here)
    return prose("Next: put `print(...)` or `breakpoint()` in the cell, run it, and debug again.")


def _run_here(script: str) -> None:
    with mock.patch.object(sys, "path", list(sys.path)):
        runpy.run_path(script)


def _run_apart(script: str) -> None:
    """A kernel's number of devices is fixed once it has made an array."""
    print("This kata needs several devices, so it runs apart, and `breakpoint()` does not stop.")
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "PYTHONBREAKPOINT": "0"}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    print(done.stdout, end="")
    print(done.stderr, end="", file=sys.stderr)
