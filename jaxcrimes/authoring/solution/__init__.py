"""Makes a problem from an instructor's solution file, which is read and never run."""

from jaxcrimes.authoring.solution._adding import Added, add_problem
from jaxcrimes.authoring.solution._trying import mistakes_in

__all__ = ["Added", "add_problem", "mistakes_in"]
