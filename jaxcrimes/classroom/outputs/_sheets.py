"""The marks, for a spreadsheet and for import into Canvas or Moodle."""

from __future__ import annotations

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from jaxcrimes.classroom._gradebook import Gradebook, Policy
from jaxcrimes.classroom._people import Person, System
from jaxcrimes.classroom._results import UNGRADED, Result
from jaxcrimes.classroom.intake import heading_key, number_in
from jaxcrimes.errors import UsageError, did_you_mean
from jaxcrimes.records import as_points
from jaxcrimes.render import printable

Cell = str | float

# Where Excel's separator is a semicolon or a tab, a new cell starts after one, quoted or not.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
_LATE = {True: "yes", False: "no", None: "unknown"}
_WORKSHEET = ("Identifier", "Full name", "Grade", "Last modified (grade)")
# Moodle's word for "never".
_NO_DATE = "-"


def grades_sheet(book: Gradebook) -> bytes:
    """The last three columns are there only when they have something to say."""
    katas, top, policy = book.assignment.katas, book.assignment.max_score, book.policy
    extras: dict[str, Callable[[Result], Cell]] = {}
    if policy.late_penalty:
        extras["late_penalty"] = lambda result: result.late_penalty
    if out_of := policy.out_of:
        extras[f"out of {out_of:g}"] = lambda r: _or_ungraded(_scaled(r.score, top, out_of))
    if any(result.comments for result in book.results):
        extras["comments"] = lambda result: " ".join(" ".join(result.comments).split())
    header = ["name", "id", "late", *(f"kata {kata.id}" for kata in katas), "score", "max_score"]
    rows = (
        [
            result.person.name,
            result.person.id or "",
            _LATE[result.late] if result.handed_in or result.late else "",
            *(_or_ungraded(item.score) for item in result.items),
            _or_ungraded(result.score),
            top,
            " ".join(" ".join(result.review).split())[:2000],
            *(cell(result) for cell in extras.values()),
        ]
        for result in book.results
    )
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return _csv([[*header, "review", *extras], *rows]).encode("utf-8-sig")


def canvas_column(policy: Policy, title: str) -> tuple[str, float | None]:
    """The assignment's heading, and the points that the total is scaled to, if any."""
    columns, wanted = policy.roster.columns if policy.roster else (), policy.column or title
    titles = [column.heading.rpartition(" (")[0] for column in columns]
    found = [
        column
        for column, title in zip(columns, titles, strict=True)
        if wanted.casefold() in (column.heading.casefold(), title.casefold())
    ]
    if len(found) == 1:
        return found[0].heading, policy.out_of or found[0].points
    if policy.column and columns:
        choices = ", ".join(column.heading for column in found or columns)
        raise UsageError(
            f"The gradebook has {'several assignments' if found else 'no assignment'} `{wanted}`.",
            f"{'' if found else did_you_mean(wanted, titles)}Give `--assignment` one of: {choices}",
        )
    return wanted, policy.out_of


def canvas_sheet(book: Gradebook) -> bytes | None:
    """Canvas matches a row by its ID. A blank would erase a grade, so a row has one or is out."""
    if not (students := list(_known_to("Canvas", book))):
        return None
    top = book.assignment.max_score
    heading, out_of = canvas_column(book.policy, book.assignment.course.title)
    rows: list[Sequence[Cell]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", heading],
        ["Points Possible", "", "", "", "", as_points(out_of or top)],
    ]
    for person, cells, result in students:
        if (score := _scaled(result.score_to_import, top, out_of)) is not None:
            rows.append([person.name, person.id or "", *(cells or ("", "", "")), score])
    return _csv(rows).encode()


def moodle_sheet(book: Gradebook) -> bytes | None:
    """The offline grading worksheet: the instructor's own if they gave it, or a bare one."""
    if not (students := list(_known_to("Moodle", book))):
        return None
    roster = book.policy.roster
    header = roster.header if roster and roster.header else _WORKSHEET
    keys = [heading_key(heading) for heading in header]
    rows: list[Sequence[Cell]] = [header]
    for person, cells, result in students:
        bare = {"identifier": f"Participant {person.id}", "fullname": person.name}
        bare["lastmodifiedgrade"] = _NO_DATE
        row: list[Cell] = list(cells or (bare.get(key, "") for key in keys))
        # Moodle skips a grade above the maximum, and leaves a blank one as it is.
        most = (
            number_in(cells[keys.index("maximumgrade")]) if cells and "maximumgrade" in keys else 0
        )
        score = result.score_to_import
        score = _scaled(score, book.assignment.max_score, book.policy.out_of or most)
        row[keys.index("grade")] = "" if score is None else score
        if result.comments and "feedbackcomments" in keys:
            lines = "\n".join(result.comments).splitlines()
            row[keys.index("feedbackcomments")] = "<br>".join(map(html.escape, lines))
        # A row that the worksheet lacks would erase the feedback that Moodle has.
        if cells or header is _WORKSHEET:
            rows.append(row)
    return _csv(rows).encode()


SHEETS: dict[str, Callable[[Gradebook], bytes | None]] = {
    "grades.csv": grades_sheet,
    "canvas.csv": canvas_sheet,
    "moodle.csv": moodle_sheet,
}


def sheet_notices(book: Gradebook) -> Iterator[str]:
    """What would make a mark wrong without showing in the sheets."""
    policy, top = book.policy, book.assignment.max_score
    unknown = sum(result.handed_in and result.late is None for result in book.results)
    if policy.late_penalty and unknown:
        yield (
            f"Lateness is unknown for {unknown} of the students, so nothing was taken off theirs. "
            "Give Moodle's grading worksheet as `--roster`, or a `late` column in `--marks`."
        )
    items = [item for result in book.results for item in result.items if not item.is_marked]
    if in_doubt := sum(bool(item.verdict and item.verdict.doubt) for item in items):
        yield (
            f"This machine may be why {in_doubt} of the answers failed. The sheets count them as "
            "failed, so see the review list before you import. Each run tries them again."
        )
    columns = policy.roster.columns if policy.roster else ()
    heading, _ = canvas_column(policy, book.assignment.course.title)
    if columns and heading not in (column.heading for column in columns):
        yield (
            f"canvas.csv would make a new assignment, {heading}. To fill in one that exists, on "
            "its own scale, name it with `--assignment`."
        )
    has_worksheet = policy.roster and "maximumgrade" in map(heading_key, policy.roster.header)
    if any(_known_to("Moodle", book)) and not (has_worksheet or policy.out_of):
        yield (
            f"moodle.csv gives marks out of {top}. If the assignment's maximum differs, give its "
            "grading worksheet as `--roster`, or `--out-of`."
        )


def _known_to(system: System, book: Gradebook) -> Iterator[tuple[Person, Sequence[str], Result]]:
    """The students that this system has an id for, with their cells in its export."""
    pairs = [(r.person, r.enrolled.person) for r in book.results if r.enrolled and r.handed_in]
    # A plain list can hold a system's ids, which shows in those who handed something in.
    has_its_ids = pairs and all(own.system == system and own.id == it.id for own, it in pairs)
    for result in book.results:
        person, cells = result.person, tuple[str, ...]()
        if result.enrolled and result.enrolled.person.system == system:
            person, cells = result.enrolled.person, result.enrolled.cells
        if person.id and (person.system == system or (has_its_ids and not result.handed_in)):
            yield person, cells, result


def _scaled(score: float | None, top: float, out_of: float | None) -> float | None:
    return as_points(round(score * out_of / top, 2)) if score and out_of else score


def _or_ungraded(score: float | None) -> Cell:
    return UNGRADED if score is None else score


def _csv(rows: Iterable[Sequence[Cell]]) -> str:
    sheet = io.StringIO()
    csv.writer(sheet).writerows([_as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return sheet.getvalue()


def _as_text(cell: str) -> str:
    return cell if cell == _NO_DATE else _FORMULA.sub(r"\1'", printable(cell))
