"""What every front end says when the failure is jaxcrimes' own."""

from __future__ import annotations

import traceback
from pathlib import Path

from jaxcrimes.errors import INSTALL_TESTED_JAX, UserError
from jaxcrimes.records import Doubt, Verdict

_PACKAGE = Path(__file__).parent.parent


def not_judged(verdict: Verdict, doctor: str = "`jaxcrimes doctor`") -> str:
    """The next step if the fault is ours or the kata's, and "" if it may be the answer's."""
    match verdict.doubt:
        case Doubt(kind="jaxcrimes"):
            return f"Not judged: the fault is in jaxcrimes, not in your answer. Next: run {doctor}."
        case Doubt(kind="pack"):
            return "Not judged: the fault is in the kata, not in your answer. Tell its author."
    return ""


def own_failure(error: BaseException, doctor: str = "`jaxcrimes doctor`") -> UserError:
    """An unexpected exception, with our last line that it passed through and the next step."""
    places = [
        f" at {Path(frame.filename).relative_to(_PACKAGE.parent).as_posix()}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(_PACKAGE)
    ]
    summary = f"{type(error).__name__}: {error}".partition("\n")[0]
    return UserError(
        f"The fault is in jaxcrimes, not in your files. It failed{''.join(places[-1:])} with "
        f"{summary}",
        f"Next: run {doctor}, and put its output in a bug report. If your JAX is newer than this "
        f"jaxcrimes, `{INSTALL_TESTED_JAX}` installs one that was tested.",
    )
