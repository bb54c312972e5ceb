"""The user's frames, and the syntax around what they are running."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterator
from types import FrameType

from jaxcrimes.evidence.code.scope import known_files
from jaxcrimes.source import (
    Function,
    Span,
    enclosing_nodes,
    enclosing_scopes,
    frame_span,
    is_user_file,
    syntax_tree,
    user_frames,
)

# The user's frames, outermost first, each with what it was running.
Frames = tuple[tuple[FrameType, Span], ...]


def frames_of(error: BaseException) -> Frames:
    return tuple(user_frames(error.__traceback__))


def live_frames() -> Frames:
    found, frame = [], sys._getframe(1)
    while frame is not None:
        if is_user_file(frame.f_code.co_filename):
            found.append((frame, frame_span(frame)))
        frame = frame.f_back  # type: ignore[assignment]
    return tuple(reversed(found))


def program_nodes(frames: Frames, *words: str) -> Iterator[tuple[str, ast.AST]]:
    """The syntax of those of the frames' files and the user's modules that hold one of `words`."""
    for file in dict.fromkeys([*(span.file for _, span in reversed(frames)), *known_files()]):
        if any(word in line for line in linecache.getlines(file) for word in words):
            yield from ((file, node) for node in ast.walk(syntax_tree(file) or ast.Pass()))


def function_around(span: Span) -> Function | None:
    """The function whose body holds the span. Its decorators run outside it."""
    for function in enclosing_scopes(span)[:-1]:
        if isinstance(function, ast.Lambda) or span.line >= function.body[0].lineno:
            return function  # type: ignore[return-value]
    return None


def loops_around(span: Span) -> list[ast.comprehension]:
    """The `for` clauses of the comprehensions around the span, innermost first."""
    return [loop for node in enclosing_nodes(span) for loop in getattr(node, "generators", ())]
