"""Finds a function in one of the user's own files."""

from __future__ import annotations

import itertools
import linecache
import operator
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxcrimes.course import UnreadableFile, read_code
from jaxcrimes.errors import UsageError, UserError, did_you_mean
from jaxcrimes.source import traceback_frames, treat_as_user_code


def load_function(path: Path, name: str) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """The function, which may be named like `model.apply`, and notes for the user.

    The file is run as a module that is not `__main__`. It may fail after it has defined the
    function, since the call that someone wants to look into is often its last line.
    """
    module, failure = _run(path.absolute(), name)
    try:
        function = operator.attrgetter(name)(module)
    except AttributeError:
        if failure:
            cause = f"{path} did not get as far as defining `{name}`: {failure}"
            raise UserError(cause, f"Mend that first; `jaxcrimes run {path}` may help.") from None
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        listed = f"It has {', '.join(f'`{key}`' for key in own)}." if own else "It defines none."
        cause = f"{path} has no function `{name}` at its top level."
        raise UsageError(cause, did_you_mean(name, own) + listed) from None
    if not callable(function):
        cause = f"`{name}` in {path} is no function: its type is `{type(function).__name__}`."
        raise UsageError(cause, "Name the function to trace, as in `model.py:loss`.")
    return function, (f"The file was not run to its end: {failure}",) if failure else ()


def compiled(path: Path, function: str) -> types.CodeType:
    """A script in any encoding, or the cells of a notebook. Tracebacks can show its lines."""
    file, source = str(path), read_code(path).source(function)
    linecache.cache[file] = (len(source), None, [f"{x}\n" for x in source.split("\n")], file)
    return compile(source, file, "exec", dont_inherit=True)


def _run(path: Path, name: str) -> tuple[types.ModuleType, str]:
    file = str(path)
    treat_as_user_code(path)
    packages = list(itertools.takewhile(lambda p: (p / "__init__.py").is_file(), path.parents))
    module = types.ModuleType("traced_file")
    module.__file__, module.__package__ = file, ".".join(p.name for p in reversed(packages))
    sys.modules[module.__name__], sys.argv = module, [file]
    sys.path[:0] = [str(path.parent), *(str(top.parent) for top in packages[-1:])]
    try:
        exec(compiled(path, name), vars(module))
    except UnreadableFile as error:
        raise UserError(str(error)) from None
    except (Exception, SystemExit) as error:
        lines = [
            span.line for _, span in traceback_frames(error.__traceback__) if span.file == file
        ]
        line = lines[0] if lines else getattr(error, "lineno", None) or 1
        summary = f"{type(error).__name__}: {error}".partition("\n")[0]
        return module, f"line {line} raised {summary.rstrip('.: ')}."
    return module, ""
