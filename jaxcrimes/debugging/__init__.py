"""Calls a learner's function on a failing input, so that they can look at its values."""

from jaxcrimes.debugging._calling import about, announcement, run_call
from jaxcrimes.debugging._script import debug_script

__all__ = ["about", "announcement", "debug_script", "run_call"]
