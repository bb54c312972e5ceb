"""Problems that the user can put right. Front ends show them without a traceback."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterable

# The newest JAX that this release was tested on. Later ones need a later Python.
TESTED_JAX = "0.10.2" if sys.version_info < (3, 12) else "0.12.2"
INSTALL_TESTED_JAX = f'pip install "jax=={TESTED_JAX}" "jaxlib=={TESTED_JAX}"'


class UserError(Exception):
    """What went wrong, and what to do next."""

    exit_code = 1

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step


class UsageError(UserError):
    """The command line names something that does not exist."""

    exit_code = 2


class EndedByInterrupt(BaseException):
    """Carries the Ctrl-C that ended a user's program past the handlers of our command line."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A question that offers the closest choice, or "" if none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(typed.casefold(), by_folded, n=1, cutoff=0.6)
    return f"Did you mean `{by_folded[close[0]]}`? " if close else ""
