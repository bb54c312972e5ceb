"""Which frames are the user's, what they are executing and what they hold."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType, TracebackType
from typing import Any

from jaxcrimes.source._places import Span


def _prefix(path: str | os.PathLike[str]) -> str:
    """What the real path of anything inside it begins with. `pathlib` is ten times slower."""
    return os.path.join(os.path.normcase(os.path.realpath(path)), "")  # noqa: PTH118


_NOT_THE_USERS = (_prefix(Path(__file__).parent.parent), _prefix(sysconfig.get_path("stdlib")))
_INSTALL_FOLDERS = [f"{os.sep}{name}{os.sep}" for name in ("site-packages", "dist-packages")]
_TYPED_IN = ("<stdin", "<command>", "<python-input", "<ipython-input", "<doctest")
_user_roots: list[str] = []


def treat_as_user_code(path: str | os.PathLike[str]) -> None:
    """Count a file or folder as the user's although it is installed, for the whole process."""
    _user_roots.append(_prefix(path))
    is_user_file.cache_clear()


@functools.lru_cache(maxsize=4096)
def is_user_file(filename: str) -> bool:
    """True outside installed packages, the standard library and jaxcrimes itself."""
    if filename.startswith("<"):
        # Generated code (frozen modules, dataclass methods) has no source to show.
        return filename.startswith(_TYPED_IN)
    if filename.endswith((".pyx", ".pxd", ".pxi")):
        # Compiled extensions name their sources by a path that is relative to nothing here.
        return False
    path = _prefix(filename)
    if path.startswith(tuple(_user_roots)):
        return True
    return not path.startswith(_NOT_THE_USERS) and not any(f in path for f in _INSTALL_FOLDERS)


def line_at(code: CodeType, offset: int) -> int:
    """An instruction that the compiler added has no line, and gets the last one before it."""
    lines = [line for start, _, line in code.co_lines() if line and start <= offset]
    return lines[-1] if lines else code.co_firstlineno


def span_at(code: CodeType, offset: int, line: int | None = None) -> Span:
    """The span of the instruction at a byte offset; the line alone if the two disagree."""
    if line is None:
        line = line_at(code, offset)
    positions = next(itertools.islice(code.co_positions(), max(offset, 0) // 2, None), None)
    if positions is None or positions[0] != line:
        return Span(code.co_filename, line, line)
    return Span(code.co_filename, line, positions[1] or line, positions[2], positions[3])


def frame_span(frame: FrameType) -> Span:
    """What a live frame is executing now."""
    return span_at(frame.f_code, frame.f_lasti, frame.f_lineno)


def calling_user_frame() -> FrameType | None:
    """The innermost frame of the user's code on the current stack."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_user_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def traceback_frames(traceback: TracebackType | None) -> Iterator[tuple[FrameType, Span]]:
    """Each frame of a traceback with the span that failed in it, outermost first."""
    while traceback is not None:
        frame = traceback.tb_frame
        yield frame, span_at(frame.f_code, traceback.tb_lasti, traceback.tb_lineno)
        traceback = traceback.tb_next


def user_frames(traceback: TracebackType | None) -> list[tuple[FrameType, Span]]:
    """The user's part of a traceback, outermost first."""
    return [pair for pair in traceback_frames(traceback) if is_user_file(pair[1].file)]


def package_of(frame: FrameType) -> str:
    """The top-level package whose code a frame runs, such as `flax`."""
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def arguments_of(
    frame: FrameType, lost: object, even_if_rebound: bool = False
) -> tuple[list[Any], dict[str, Any]]:
    """What a function was passed, by position and by name; `lost` for what it may have replaced."""
    stores = (i.argval for i in dis.get_instructions(frame.f_code) if i.opname.startswith("STORE_"))
    rebound = {name for names in stores for name in (names if type(names) is tuple else [names])}
    variables = {k: v for k, v in peek_locals(frame).items() if even_if_rebound or k not in rebound}
    names, star, double_star = inspect.getargs(frame.f_code)
    by_position = [variables.get(name, lost) for name in names[: frame.f_code.co_argcount]]
    by_name = {name: variables[name] for name in names if name in variables}
    rest, more = variables.get(star or "", ()), variables.get(double_star or "", {})
    by_position += rest if isinstance(rest, tuple | list) else ()
    return by_position, by_name | (more if isinstance(more, dict) else {})


def peek_locals(frame: FrameType) -> dict[str, Any]:
    """A copy of a frame's variables that leaves no extra reference to them in the frame."""
    snapshot = frame.f_locals
    found = dict(snapshot)
    # Before Python 3.13 the frame keeps the snapshot, which would outlive a `del` and look like
    # a leaked tracer. Three references (the frame's, ours, the call's) mean nobody else has it.
    is_function = frame.f_code.co_flags & 1
    # Python copies the snapshot back after a trace function, and an empty one would unbind all.
    is_safe = is_function and sys.gettrace() is None
    if is_safe and type(snapshot) is dict and sys.getrefcount(snapshot) <= 3:
        snapshot.clear()
    return found
