"""Reads a download, a roster and a sheet of marks. Nothing here runs or trusts what it reads."""

from jaxcrimes.classroom.intake._answers import Answer, find_answer
from jaxcrimes.classroom.intake._download import Clues, Download, Entries, Student, open_download
from jaxcrimes.classroom.intake._marks import Mark, read_marks
from jaxcrimes.classroom.intake._roster import (
    CanvasColumn,
    ClassList,
    Enrolled,
    number_in,
    read_roster,
)
from jaxcrimes.classroom.intake._table import Row, heading_key, read_tables
from jaxcrimes.classroom.intake._tree import OnDisk
from jaxcrimes.classroom.intake._unpacking import HandIn, unpack
from jaxcrimes.classroom.intake._worksheet import is_draft, may_hold_work

__all__ = [
    "Answer",
    "CanvasColumn",
    "ClassList",
    "Clues",
    "Download",
    "Enrolled",
    "Entries",
    "HandIn",
    "Mark",
    "OnDisk",
    "Row",
    "Student",
    "find_answer",
    "heading_key",
    "is_draft",
    "may_hold_work",
    "number_in",
    "open_download",
    "read_marks",
    "read_roster",
    "read_tables",
    "unpack",
]
