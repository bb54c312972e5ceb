"""Runs a program in this process, as `python` would."""

from jaxcrimes.script._ending import exit_as_python, report_uncaught
from jaxcrimes.script._imports import once_jax_is_imported, own_imports
from jaxcrimes.script._program import Program, hold_source, run_script, script_problem
from jaxcrimes.script._termination import Termination

__all__ = [
    "Program",
    "Termination",
    "exit_as_python",
    "hold_source",
    "once_jax_is_imported",
    "own_imports",
    "report_uncaught",
    "run_script",
    "script_problem",
]
