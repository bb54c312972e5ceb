"""Which frames are the user's, and which text and syntax they point at."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
import os
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType, TracebackType

_PACKAGE = Path(__file__).resolve().parent
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_user_roots: list[Path] = []


@dataclass(frozen=True)
class Span:
    """A stretch of source. Columns count UTF-8 bytes, as Python's do, and may be unknown."""

    file: str
    line: int
    end_line: int
    column: int | None = None
    end_column: int | None = None

    @classmethod
    def of_node(cls, file: str, node: ast.expr | ast.stmt) -> Span:
        end_line = node.end_lineno or node.lineno
        return cls(file, node.lineno, end_line, node.col_offset, node.end_col_offset)


def treat_as_user_code(path: str | os.PathLike[str]) -> None:
    """Count a file or folder as the user's although it is installed, for the whole process."""
    _user_roots.append(Path(path).resolve())
    is_user_file.cache_clear()


@functools.lru_cache(maxsize=4096)
def is_user_file(filename: str) -> bool:
    """True outside installed packages, the standard library and jaxcrimes itself."""
    if filename.startswith("<"):
        # Generated code (frozen modules, dataclass methods) has no source to show.
        return filename.startswith(("<stdin", "<python-input", "<ipython-input", "<doctest"))
    if filename.endswith((".pyx", ".pxd", ".pxi")):
        # Compiled extensions name their sources by a path that is relative to nothing here.
        return False
    path = Path(filename).resolve()
    if any(path.is_relative_to(root) for root in _user_roots):
        return True
    if path.is_relative_to(_PACKAGE) or path.is_relative_to(_STANDARD_LIBRARY):
        return False
    return _INSTALL_FOLDERS.isdisjoint(path.parts)


def span_at(code: CodeType, offset: int, line: int) -> Span:
    """The span of the instruction at a byte offset; the line alone if the two disagree."""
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


def source_line(file: str, line: int) -> str:
    """One line of source without its line ending, or "" if it cannot be read."""
    return linecache.getline(file, line).rstrip("\r\n")


def syntax_tree(file: str) -> ast.Module | None:
    """The file's syntax as `linecache` holds it, or None if it cannot be parsed."""
    return _parse("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def enclosing_nodes(span: Span) -> list[ast.expr | ast.stmt]:
    """The expressions and statements around a span, innermost first.

    Python starts the span of a method call in a multi-line chain at the method's name, so the
    smallest node that contains the span is wanted, not one that equals it. Without columns the
    innermost node is the statement.
    """
    found: list[ast.expr | ast.stmt] = []

    def descend(parent: ast.AST) -> None:
        for child in ast.iter_child_nodes(parent):
            if not isinstance(child, ast.expr | ast.stmt):
                before = len(found)
                descend(child)
                if len(found) > before:
                    return
            elif _contains(child, span):
                found.append(child)
                descend(child)
                return

    if (tree := syntax_tree(span.file)) is not None:
        descend(tree)
    return found[::-1]


def _contains(node: ast.expr | ast.stmt, span: Span) -> bool:
    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
    last = node.end_lineno or node.lineno
    if span.column is None or span.end_column is None:
        return isinstance(node, ast.stmt) and first <= span.line <= last
    starts_before = (first, node.col_offset) <= (span.line, span.column)
    return starts_before and (span.end_line, span.end_column) <= (last, node.end_col_offset or 0)
