"""What a row of Moodle's offline grading worksheet says."""

from __future__ import annotations

import re

from jaxcrimes.classroom.intake._table import Row, Table
from jaxcrimes.errors import UserError

_LATE = re.compile(r"\blate\b", re.IGNORECASE)
_WORD_AND_NUMBER = re.compile(r"(\D{3,})\d+")


def is_worksheet(table: Table) -> bool:
    return {"identifier", "grade"} <= set(table.keys)


def is_draft(row: Row) -> bool:
    return row.get("status").casefold().startswith("draft")


def may_hold_work(row: Row) -> bool:
    """Whether Moodle has a submission, a draft or an earlier attempt of this student's."""
    status = row.get("status").casefold()
    return bool(status) and not status.startswith(("no submission", "new submission"))


def lateness(row: Row) -> bool | None:
    """A download holds drafts too, and Moodle calls one late as it does a submission."""
    status = row.get("status")
    if _LATE.search(status):
        return True
    return False if is_draft(row) or status.casefold().startswith("submitted") else None


def extension_in(row: Row) -> str:
    """The time that ends the status of a student who was granted one in Moodle."""
    return row.get("status").partition("Extension granted until:")[2].split(" - ")[0].strip()


def refuse_a_translation(table: Table, has_names: bool) -> None:
    """Some languages head the first column `ID`, so their worksheet could pass for a plain list.

    In any language, that column holds one word and a number, and a later one holds the time of
    grading, under a heading with brackets, or a dash.
    """
    matches = [_WORD_AND_NUMBER.fullmatch(row.cells[0].strip()) for row in table.rows]
    words = {match and match[1].strip() for match in matches}
    is_identifier = (
        len(words) == 1 and None not in words and (not has_names or "Participant" in words)
    )
    has_times = any(heading.strip().endswith((")", "\uff09")) for heading in table.header)
    has_times = has_times or any("-" in row.cells for row in table.rows)
    if is_identifier and has_times:
        raise UserError(
            f"{table.place} seems to be Moodle's grading worksheet, but it lacks the English "
            "headings `Identifier` and `Grade`.",
            "Set your language in Moodle to English and download it again. Upload moodle.csv in "
            "English too.",
        )
