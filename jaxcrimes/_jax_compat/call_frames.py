"""What a call that failed was really given, read from the first of JAX's frames below it."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, require
from jaxcrimes._jax_compat.tracebacks import trace_on_vector, unfiltered_entries
from jaxcrimes.source import peek_locals

Passed = tuple[tuple[Any, ...], dict[str, Any]]


def passed_arguments(frames: Sequence[FrameType]) -> Passed | None:
    """The positional and keyword arguments, if the first frame takes `*args` and `**kwargs`."""
    return _read(frames[0]) if frames and CALL_ARGUMENTS.available else None


def _read(frame: FrameType) -> Passed | None:
    code = frame.f_code
    if not (code.co_flags & inspect.CO_VARARGS and code.co_flags & inspect.CO_VARKEYWORDS):
        return None
    at = code.co_argcount + code.co_kwonlyargcount
    args, kwargs = map(peek_locals(frame).get, code.co_varnames[at : at + 2])
    return (args, kwargs) if isinstance(args, tuple) and isinstance(kwargs, dict) else None


@capability(
    "call-arguments",
    "A finding cannot describe an argument that is computed inside the call, as in `f(g(x))`.",
)
def CALL_ARGUMENTS() -> bool:
    found: list[Passed | None] = []

    def program(x: jax.Array) -> None:
        try:
            jax.jit(lambda text, number: number)("text", number=1)
        except TypeError as error:
            found.append(_read(unfiltered_entries(error)[1].tb_frame))

    with hooks.muted():
        trace_on_vector(program)
    require(found == [(("text",), {"number": 1})], "holds a call's arguments in its first frame")
    return True
