"""Reads a download, a roster and a sheet of marks. Nothing here runs or trusts what it reads."""

from jaxcrimes.classroom.intake._answers import Answer, find_answer, problems_of
from jaxcrimes.classroom.intake._download import Clues, Download, Entries, Student, open_download
from jaxcrimes.classroom.intake._marks import Mark, read_marks
from jaxcrimes.classroom.intake._names import original as original_name
from jaxcrimes.classroom.intake._roster import (
    CanvasColumn,
    ClassList,
    Enrolled,
    number_in,
    read_roster,
)
from jaxcrimes.classroom.intake._table import Row, heading_key, read_tables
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
    "find_answer",
    "heading_key",
    "is_draft",
    "largest_read",
    "may_hold_work",
    "number_in",
    "open_download",
    "original_name",
    "problems_of",
    "read_marks",
    "read_roster",
    "read_tables",
    "students_own",
    "unpack",
    "why_unreadable",
]
