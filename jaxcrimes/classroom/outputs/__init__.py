"""The files that a class's results are written to. Students' text stays text in all of them."""

from jaxcrimes.classroom.outputs._folder import Outputs, refuse_to_overwrite
from jaxcrimes.classroom.outputs._overwriting import without_overwriting
from jaxcrimes.classroom.outputs._pages import grade_command, pack_folder_name
from jaxcrimes.classroom.outputs._sheets import canvas_column, sheet_notices
from jaxcrimes.classroom.outputs._tally import Tally

__all__ = [
    "Outputs",
    "Tally",
    "canvas_column",
    "grade_command",
    "pack_folder_name",
    "refuse_to_overwrite",
    "sheet_notices",
    "without_overwriting",
]
