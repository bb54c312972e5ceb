"""Says what a failing call is, and makes it."""

from __future__ import annotations

import bdb
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

from jaxcrimes.course import Kata
from jaxcrimes.debugging._script import argument_table
from jaxcrimes.grading import FailingCall
from jaxcrimes.render import printable
from jaxcrimes.source import is_user_file

_ONLY_UNDER = {
    "jit": "It runs on real arrays, and fails only under `jax.jit`, where values are tracers.",
    "vmap": "It is right for one input at a time, and fails only under `jax.vmap`.",
    "grad": "Its values are right, and it fails only under `jax.grad`.",
    "custom_gradient": "Its values are right, and it fails only under `jax.grad`.",
    "scan": "One call is right, and it fails only step after step under `lax.scan`.",
}


def about(call: FailingCall) -> str:
    if (failed := call.verdict.failed_check) is None:
        return "It passes, so no input fails. This is an ordinary one."
    if call.is_hidden:
        return (
            "It fails only on a case that the course keeps back, which cannot be shown. This input "
            "is an ordinary one: write it to a file with `--script`, and try your own there."
        )
    opening = _ONLY_UNDER.get(failed.key) or f'It fails the check "{failed.name}".'
    line = f"Line {failed.excerpt.line}: " if failed.excerpt else ""
    return f"{opening}\n{line}{failed.message}"


def announcement(kata: Kata, call: FailingCall) -> str:
    """With the arguments, unless `about` shows them."""
    table, said = argument_table(call), " ".join(about(call).split())
    is_shown = all(" ".join(row.split()) in said for row in table.split("\n"))
    calling = f"Calling `{kata.function}` without jit, so `print` and `breakpoint()` work."
    return calling if is_shown else f"{calling}\n{table}"


def run_call(source: str, run_file: Callable[[str], object]) -> int:
    """Run a debug script, and return an exit status. A traceback has the user's frames only."""
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as folder:
        script = Path(folder, "debug_call.py")
        script.write_text(source, encoding="utf-8")
        try:
            run_file(str(script))
        except bdb.BdbQuit:
            return 0
        except (Exception, KeyboardInterrupt) as error:
            # After Ctrl-C, too, since that shows where an endless loop is.
            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if is_user_file(f.filename) and Path(f.filename) != script]
            lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
            sys.stdout.flush()
            print(printable("".join(lines).rstrip()), file=sys.stderr)
            return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0
