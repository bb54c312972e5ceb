"""Reads a download, a roster and a sheet of marks. Nothing here runs or trusts what it reads."""

from jaxcrimes.classroom.intake._answers import Answer, find_answer, problems_of
from jaxcrimes.classroom.intake._download import Clues, Download, Entries, Student, open_download
from jaxcrimes.classroom.intake._marks import Mark, read_marks, read_marks_tables
from jaxcrimes.classroom.intake._names import original as original_name
from jaxcrimes.classroom.intake._roster import (
    CanvasColumn,
    ClassList,
    Enrolled,
    canvas_heading,
    number_in,
    read_roster,
)
from jaxcrimes.classroom.intake._table import Row, heading_key, read_tables
from jaxcrimes.classroom.intake._times import UnclearTime, minutes_in, time_in
from jaxcrimes.classroom.intake._tree import MOST_FILES, Kind, Node, OnDisk
from jaxcrimes.classroom.intake._unpacking import (
    DEEPEST_FOLDER,
    UNPACKED_BYTES,
    HandIn,
    largest_read,
    students_own,
    unpack,
    why_unreadable,
)
from jaxcrimes.classroom.intake._worksheet import is_draft, may_hold_work
from jaxcrimes.classroom.intake._written import Writing, find_writing

__all__ = [
    "DEEPEST_FOLDER",
    "MOST_FILES",
    "UNPACKED_BYTES",
    "Answer",
    "CanvasColumn",
    "ClassList",
    "Clues",
    "Download",
    "Enrolled",
    "Entries",
    "HandIn",
    "Kind",
    "Mark",
    "Node",
    "OnDisk",
    "Row",
    "Student",
    "UnclearTime",
    "Writing",
    "canvas_heading",
    "find_answer",
    "find_writing",
    "heading_key",
    "is_draft",
    "largest_read",
    "may_hold_work",
    "minutes_in",
    "number_in",
    "open_download",
    "original_name",
    "problems_of",
    "read_marks",
    "read_marks_tables",
    "read_roster",
    "read_tables",
    "students_own",
    "time_in",
    "unpack",
    "why_unreadable",
]
