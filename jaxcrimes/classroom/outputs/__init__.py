"""The files that a class's results are written to. Students' text stays text in all of them."""

from jaxcrimes.classroom.outputs._folder import Outputs, refuse_to_overwrite
from jaxcrimes.classroom.outputs._tally import Tally

__all__ = ["Outputs", "Tally", "refuse_to_overwrite"]
