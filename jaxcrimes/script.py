"""Run a script in this process as `python SCRIPT ARGS...` would."""

from __future__ import annotations

import builtins
import importlib.machinery
import os
import sys
import types
from collections.abc import Sequence
from pathlib import Path

from jaxcrimes.source import treat_as_user_code


def script_problem(script: str) -> str | None:
    """Why `script` cannot be run, or None if it can."""
    path = Path(script)
    if not path.exists():
        return f"cannot open {script!r}: there is no such file. Check the path."
    if path.is_dir() and not (path / "__main__.py").is_file():
        return f"{script!r} is a folder without a __main__.py. Name the script inside it."
    if not os.access(path, os.R_OK):
        return f"cannot read {script!r}. Check its permissions."
    return None


def run_script(script: str, args: Sequence[str] = ()) -> None:
    """Run `script` as `__main__`. Whatever it raises, `SystemExit` too, comes out of this call.

    `sys.argv`, `sys.path` and `__main__` stay the script's afterwards, since its threads and exit
    handlers may still run. So call this once, as the last work of a process.
    """
    path = Path.cwd() / script
    if path.is_dir():
        path /= "__main__.py"
    treat_as_user_code(path)
    sys.argv = [script, *args]
    if not sys.flags.safe_path:
        sys.path[:1] = [str(path.resolve().parent)]
    module = types.ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", str(path))
    vars(module).update(__file__=str(path), __cached__=None, __loader__=loader)
    vars(module).update(__builtins__=builtins, __annotations__={})
    code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    sys.modules["__main__"] = module
    exec(code, vars(module))


def report_uncaught(error: BaseException) -> int:
    """Print what `python` prints when `error` ends a script, and return its exit status."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return error.code or 0
        print(error.code, file=sys.stderr)
        return 1
    traceback = entry = error.__traceback__
    while entry is not None:
        if entry.tb_frame.f_code is run_script.__code__:
            traceback = entry.tb_next
            break
        entry = entry.tb_next
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)
    return 130 if isinstance(error, KeyboardInterrupt) else 1
