"""Run a script in this process as `python SCRIPT ARGS...` would."""

from __future__ import annotations

import builtins
import functools
import importlib.machinery
import os
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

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


class _JaxImportWatcher:
    """An import finder that finds nothing itself, and notices when JAX has been imported."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action
        self._depth = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        # If one of our modules imports JAX, the action must wait until that module is whole.
        if name != "jax" and not name.startswith("jaxcrimes."):
            return None
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        spec: Any = next(filter(None, specs), None)
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            vars(spec.loader)["exec_module"] = functools.partial(self._execute, spec.loader)
        return spec

    def _execute(self, loader: Any, module: types.ModuleType) -> None:
        del loader.exec_module
        self._depth += 1
        try:
            loader.exec_module(module)
        finally:
            self._depth -= 1
        if self._depth == 0 and "jax" in sys.modules and self in sys.meta_path:
            sys.meta_path.remove(self)
            self._action()


def once_jax_is_imported(action: Callable[[], object]) -> None:
    """Call `action` as soon as JAX is imported; now, if it already is.

    A script may set `JAX_ENABLE_X64` and the like before it imports JAX, so a tool that runs it
    must not import JAX first.
    """
    if "jax" in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _JaxImportWatcher(action))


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
