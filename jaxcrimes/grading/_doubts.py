"""Tells whose code raised an exception, and words the failures that are not an answer's own."""

from __future__ import annotations

import dis
import platform
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from jaxcrimes.errors import INSTALL_TESTED_JAX
from jaxcrimes.records import Doubt
from jaxcrimes.source import Span, is_user_file, traceback_frames

_PACKAGE = Path(__file__).resolve().parent.parent


class Doubted(Exception):
    """Ends a grading that can tell nothing about the answer."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(doubt.reason)
        self.doubt = doubt


def is_in(package: str, file: str) -> bool:
    """Whether a file belongs to one of our packages, such as `assertion`; with "", to any."""
    return Path(file).resolve().is_relative_to(_PACKAGE / package) and not is_user_file(file)


def raised_at(error: BaseException, is_theirs: Callable[[str], bool]) -> Span | None:
    """The innermost place in their files or in ours. JAX and other libraries act for a caller."""
    spans = [span for _, span in traceback_frames(error.__traceback__)]
    return next((s for s in reversed(spans) if is_theirs(s.file) or is_in("", s.file)), None)


def is_refusal(error: BaseException) -> bool:
    """Whether the assertion library raised it on purpose, as it does when it is misused."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or not is_in("assertion", last.tb_frame.f_code.co_filename):
        return False
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def summary(error: BaseException) -> str:
    """Its class and the first line of its message, with the error of a quoted traceback."""
    try:
        first, _, rest = str(error).strip().partition("\n")
        after_frames = rest.rpartition('  File "')[2].split("\n")[1:]
        quoted = next((line for line in after_frames if not line.startswith(" ")), "")
        text = first.replace("Traceback (most recent call last):", quoted)[:300]
    except Exception:  # A learner's exception class can fail to print.
        text = ""
    return f"{type(error).__name__}: {text}".rstrip(": .")


def our_fault(cause: BaseException | str) -> Doubt:
    if isinstance(cause, BaseException):
        span = raised_at(cause, lambda file: False)
        file = Path(span.file).resolve().relative_to(_PACKAGE.parent) if span else None
        cause = summary(cause) + (
            f" ({file.as_posix()}, line {span.line})" if file and span else ""
        )
    jax = next((f"JAX {found.version}" for found in metadata.distributions(name="jax")), "no JAX")
    return Doubt(
        "jaxcrimes",
        "The fault is in jaxcrimes, not in your file or in the kata's spec.py, so there is no "
        f"score. {cause.rstrip('.')}. This is Python {platform.python_version()} with {jax}. "
        f"To get a JAX that jaxcrimes was tested with, run `{INSTALL_TESTED_JAX}`.",
    )


def pack_fault(kata: str, file: str, cause: str) -> Doubt:
    return Doubt(
        "pack",
        f"Kata {kata} could not be judged, which is no fault of the answer: {cause}. "
        f"Its author should look at {file}.",
    )


def missing_module(importer: str, name: str) -> Doubt:
    return Doubt(
        "machine",
        f"{importer} needs `{name}`, which is neither installed on this machine nor beside it. "
        "Put that right, and grade again.",
    )
