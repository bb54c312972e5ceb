"""What `python` prints when a program ends, and the status that it exits with."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import NoReturn

from jaxcrimes.errors import EndedByInterrupt

_PACKAGE = Path(__file__).parent.parent


def report_uncaught(error: BaseException) -> int:
    """Print what `python` prints when `error` ends a program, and return its exit status."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return error.code or 0
        print(error.code, file=sys.stderr)
        return 1
    traceback = error.__traceback__
    while traceback and Path(traceback.tb_frame.f_code.co_filename).is_relative_to(_PACKAGE):
        traceback = traceback.tb_next
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)
    return 130 if isinstance(error, KeyboardInterrupt) else 1


def exit_as_python(error: BaseException | None, status: int) -> NoReturn:
    """End a command whose program raised `error`, or None."""
    if type(error) is KeyboardInterrupt:
        raise EndedByInterrupt
    sys.exit(status)
