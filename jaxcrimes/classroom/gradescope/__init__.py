"""An autograder for Gradescope: the zip that is built here, and the program that runs there."""

from jaxcrimes.classroom.gradescope._build import build_autograder

__all__ = ["build_autograder"]
