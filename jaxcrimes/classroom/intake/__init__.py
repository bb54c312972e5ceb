"""From a download to each student's answers. Nothing here runs or trusts what it reads."""

from jaxcrimes.classroom.intake._answers import Answer, find_answer
from jaxcrimes.classroom.intake._roster import Roster, Student, open_roster
from jaxcrimes.classroom.intake._tree import OnDisk
from jaxcrimes.classroom.intake._unpacking import HandIn, unpack

__all__ = [
    "Answer",
    "HandIn",
    "OnDisk",
    "Roster",
    "Student",
    "find_answer",
    "open_roster",
    "unpack",
]
