"""The feedback pages in a zip, named so that Moodle or Canvas gives each to its student."""

from __future__ import annotations

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._people import Person, words_of
from jaxcrimes.classroom._results import Result

MOODLE_ZIP, CANVAS_ZIP = FEEDBACK_ZIPS = "moodle-feedback.zip", "canvas-feedback.zip"
# Canvas shows the file under the name of the student's own upload.
_HOW_TO_OPEN = b"<!-- This is a web page. To read it, end its name with .html and open it. -->\n"


def feedback_zips(book: Gradebook, page: Callable[[Result], bytes]) -> dict[str, bytes | None]:
    """None for a system that no submission came from."""
    zips: dict[str, bytes | None] = dict.fromkeys(FEEDBACK_ZIPS)
    for name, entries in _entries(book)[0].items():
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for path, result in entries.items():
                data = _HOW_TO_OPEN * (name == CANVAS_ZIP) + page(result)
                # With no date of today's, the same pages make the same zip.
                archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
        zips[name] = buffer.getvalue()
    return zips


def zip_notices(book: Gradebook) -> Iterator[str]:
    zips, left_out = _entries(book)
    if left_out and zips:
        yield (
            f"{' and '.join(zips)} cannot bring these students their page, so send it from "
            f"feedback/: {'; '.join(result.person.label for result in left_out)}"
        )


def _entries(book: Gradebook) -> tuple[dict[str, dict[str, Result]], list[Result]]:
    """What each zip holds, and those who handed something in and are in neither."""
    sharing: defaultdict[tuple[str, str] | None, list[Result]] = defaultdict(list)
    for result in (result for result in book.results if result.handed_in):
        sharing[_place(result, book)].append(result)
    zips: defaultdict[str, dict[str, Result]] = defaultdict(dict)
    left_out = []
    for place, (first, *partners) in sharing.items():
        # Every member of a group gets the one file, so it must say nothing of one alone.
        if place is None or any(_personal(each) != _personal(first) for each in partners):
            left_out += [first, *partners]
        else:
            shown = replace(first, person=Person(first.group)) if partners else first
            zips[place[0]][place[1]] = shown
    return zips, left_out


def _personal(result: Result) -> object:
    return result.comments, [(work.score, work.is_late, work.late_percent) for work in result.works]


def _place(result: Result, book: Gradebook) -> tuple[str, str] | None:
    """Both systems read back the numbers that they put in the download."""
    person, attachment = result.uploader or result.person, result.attachment
    if attachment and person.name == f"anon_{person.id}":
        return CANVAS_ZIP, f"{person.name}_{attachment}_feedback.html"
    if attachment and person.system == "Canvas":
        # The first two numbers between underscores are taken for the user and the attachment.
        name = re.sub(r"^(\d*|anon)$", "student", "".join(words_of(person.name)))
        return CANVAS_ZIP, f"{name}_{person.id}_{attachment}_feedback.html"
    roster, enrolled = book.policy.roster, result.enrolled
    if person.system == "plain" and roster and enrolled and "group" not in roster.keys:
        person = enrolled.person
    if person.system == "Moodle" and person.id:
        # The number must follow the first underscore, and older versions need the last one.
        name = " ".join(re.findall(r"[^\W_]+", person.name)) or "Participant"
        return MOODLE_ZIP, f"{name}_{person.id}_assignsubmission_file_/feedback.html"
    return None
