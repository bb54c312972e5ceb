"""An autograder for Gradescope: the zip that is built here, and the program that runs there."""

from jaxcrimes.classroom.gradescope._build import Settings, build_autograder

__all__ = ["Settings", "build_autograder"]
