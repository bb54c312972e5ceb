"""The files that a class's results are written to. Students' text stays text in all of them."""

from jaxcrimes.classroom.outputs._feedback_zips import zip_notices
from jaxcrimes.classroom.outputs._folder import Outputs, is_our_folder, refuse_to_overwrite
from jaxcrimes.classroom.outputs._json import changes
from jaxcrimes.classroom.outputs._next_steps import handout_name, next_steps
from jaxcrimes.classroom.outputs._overwriting import without_overwriting
from jaxcrimes.classroom.outputs._sheets import canvas_column, sheet_notices
from jaxcrimes.classroom.outputs._tally import Tally

__all__ = [
    "Outputs",
    "Tally",
    "canvas_column",
    "changes",
    "handout_name",
    "is_our_folder",
    "next_steps",
    "refuse_to_overwrite",
    "sheet_notices",
    "without_overwriting",
    "zip_notices",
]
