"""The user's lines that led to an operation, innermost first."""

from __future__ import annotations

import functools
import sys
from types import CodeType, FrameType

from jax.extend.core import JaxprEqn

from jaxcrimes._jax_compat.observing import equation_frames
from jaxcrimes.evidence.code.scope import remember_globals
from jaxcrimes.source import Span, is_user_file, span_at

Stack = tuple[Span, ...]


@functools.lru_cache(maxsize=8192)
def _span(code: CodeType, offset: int, file: str) -> Span:
    """`file` is part of the key because code objects from different files can be equal."""
    return span_at(code, offset)


def stack_of(frames: list[tuple[CodeType, int]]) -> Stack:
    return tuple(
        _span(code, offset, code.co_filename)
        for code, offset in frames
        if is_user_file(code.co_filename)
    )


def live_instructions() -> list[tuple[CodeType, int]]:
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        frames.append((frame.f_code, frame.f_lasti))
        if is_user_file(frame.f_code.co_filename):
            remember_globals(frame)
        frame = frame.f_back
    return frames


def live_stack() -> Stack:
    return stack_of(live_instructions())


def own_stack(equation: JaxprEqn) -> Stack:
    """Empty inside the body of a library's jitted function."""
    return stack_of(equation_frames(equation))


def joined(inner: Stack, outer: Stack) -> Stack:
    return inner + tuple(span for span in outer if span not in inner)
