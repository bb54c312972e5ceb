"""The file defines the function. The worker finds that out before any other check can run."""

from jaxcrimes.grading.checks._check import EveryKataCheck


class Load(EveryKataCheck):
    key = "load"
    title = "defines `{function}`"
