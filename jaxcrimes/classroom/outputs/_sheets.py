"""The marks, for a spreadsheet and for import into Canvas or Moodle."""

from __future__ import annotations

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._people import Person, System
from jaxcrimes.classroom._results import UNGRADED, Result
from jaxcrimes.classroom.intake import (
    CanvasColumn,
    ClassList,
    Enrolled,
    canvas_heading,
    heading_key,
    number_in,
)
from jaxcrimes.classroom.ledger import Policy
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
    """The columns after `review` are there only when they have something to say."""
    katas, top, policy = book.assignment.katas, book.assignment.max_score, book.policy
    extras: dict[str, Callable[[Result], Cell]] = {}
    if policy.due:
        extras["submitted"] = lambda result: result.submitted
        extras["days_late"] = lambda result: (
            result.days_late or ("" if result.late is not False else 0)
        )
    if policy.late_penalty or policy.late_per_day:
        extras["late_penalty"] = lambda result: result.late_penalty
    if out_of := policy.out_of:
        extras[f"out of {out_of:g}"] = lambda r: _total(r, scaled(r.score, top, out_of))
    if any(result.group for result in book.results):
        extras["group"] = lambda result: result.group
    if any(result.comments for result in book.results):
        extras["comments"] = lambda result: " ".join(" ".join(result.comments).split())
    labels = [*(k.id for k in katas), *(f"{k.id} {p.name}" for k, p in book.assignment.written)]
    header = ["name", "id", "late", *(f"kata {label}" for label in labels), "score", "max_score"]
    rows = (
        [
            result.person.name,
            result.person.id or "",
            _LATE[result.late] if result.handed_in or result.late else "",
            *(_or_ungraded(item.score) for item in result.items),
            *("unmarked" if part.score is None else part.score for part in result.parts),
            _total(result, result.score),
            top,
            " ".join(" ".join(result.review).split())[:2000],
            *(cell(result) for cell in extras.values()),
        ]
        for result in book.results
    )
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return as_csv([[*header, "review", *extras], *rows]).encode("utf-8-sig")


def target_column(policy: Policy, title: str) -> CanvasColumn | None:
    """The assignment in Canvas's export that the sheet is for, if there is one."""
    if not (policy.roster and policy.roster.columns):
        return None
    wanted, columns = policy.column or title, policy.roster.columns
    found = policy.roster.columns_named(wanted)
    if len(found) > 1 or (policy.column and not found):
        choices = ", ".join(column.heading for column in found or columns)
        guess = "" if found else did_you_mean(wanted, (column.title for column in columns))
        raise UsageError(
            f"The gradebook has {'several assignments' if found else 'no assignment'} `{wanted}`.",
            f"{guess}Give `--assignment` one of: {choices}",
        )
    return found[0] if found else None


def canvas_column(policy: Policy, title: str) -> tuple[str, float | None]:
    """The assignment's heading, and the points that the total is scaled to, if any."""
    if column := target_column(policy, title):
        return column.heading, policy.out_of or column.points
    return canvas_heading(policy.column or title), policy.out_of


def exported_grade(roster: ClassList, student: Enrolled, column: CanvasColumn | None) -> str:
    """What Canvas or Moodle had for this student when the roster was exported, if anything."""
    grade = roster.row_of(student).get("grade")
    if column and student.grades:
        grade = student.grades[roster.columns.index(column)]
    return "" if grade == "-" else grade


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
        if (score := scaled(result.score_to_import, top, out_of)) is not None:
            rows.append([person.name, person.id or "", *(cells or ("", "", "")), score])
    return as_csv(rows).encode()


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
        score = None if roster and roster.has_scale else result.score_to_import
        score = scaled(score, book.assignment.max_score, book.policy.out_of or most)
        row[keys.index("grade")] = "" if score is None else score
        if result.comments and "feedbackcomments" in keys:
            lines = "\n".join(result.comments).splitlines()
            row[keys.index("feedbackcomments")] = "<br>".join(map(html.escape, lines))
        # A row that the worksheet lacks would erase the feedback that Moodle has.
        if cells or header is _WORKSHEET:
            rows.append(row)
    return as_csv(rows).encode()


SHEETS: dict[str, Callable[[Gradebook], bytes | None]] = {
    "grades.csv": grades_sheet,
    "canvas.csv": canvas_sheet,
    "moodle.csv": moodle_sheet,
}


def sheet_notices(book: Gradebook) -> Iterator[str]:
    """What would make a mark wrong without showing in the sheets."""
    policy = book.policy
    unknown = sum(result.handed_in and result.late is None for result in book.results)
    if (policy.late_penalty or policy.due) and unknown:
        yield (
            f"Lateness is unknown for {unknown} of the students, so nothing was taken off theirs. "
            "Give Moodle's grading worksheet as `--roster`, or a "
            f"`{'submitted' if policy.due else 'late'}` column in `--marks`."
        )
    if not policy.due and any(mark.submitted or mark.extension for mark in policy.marks):
        yield "The times and extensions in your marks count only once you give `--due`."
    if policy.groups and not any(result.group for result in book.results):
        yield "`--groups` found no group with work. Give a `--roster` with a `group` column."
    items = [item for result in book.results for item in result.items if not item.is_marked]
    if limited := sum(bool(i.verdict and i.verdict.doubt and not i.failure) for i in items):
        yield (
            f"{limited} of the answers reached the limit on time or memory, even when run alone. "
            "The sheets count them as failed. If the limit is too tight, raise `--timeout`."
        )
    if any(_known_to("Canvas", book)):
        yield from _canvas_notices(book)
    if any(_known_to("Moodle", book)):
        yield from _moodle_notices(book)


def _canvas_notices(book: Gradebook) -> Iterator[str]:
    roster, title = book.policy.roster, book.assignment.course.title
    column = target_column(book.policy, title)
    if roster and roster.columns and not column:
        yield (
            f"canvas.csv would make a new assignment, {title}. To fill in one that exists, on "
            "its own scale, name it with `--assignment`."
        )
    elif not (roster and roster.students[0].grades):
        yield (
            "canvas.csv would replace any EX or grade that was entered by hand. To keep those, "
            "give a fresh gradebook export as `--roster`, with `--assignment`."
        )
    elif overruled := [
        result.person.label
        for result in book.results
        if result.enrolled
        and exported_grade(roster, result.enrolled, column).upper() == "EX"
        and any(item.is_marked for item in result.items)
    ]:
        yield f"Your own marks replace the EX that Canvas has for: {'; '.join(overruled)}"


def _moodle_notices(book: Gradebook) -> Iterator[str]:
    roster = book.policy.roster
    if roster and roster.has_scale:
        yield (
            "This assignment has a scale in Moodle, so moodle.csv has comments but no grades. "
            "Choose them from grades.csv, or set the assignment to points and give a fresh "
            "worksheet as `--roster`."
        )
    elif not (book.policy.out_of or (roster and "maximumgrade" in roster.keys)):
        yield (
            f"moodle.csv gives marks out of {book.assignment.max_score}. If the assignment's "
            "maximum differs, give its grading worksheet as `--roster`, or `--out-of`."
        )
    if not (roster and roster.header):
        yield (
            "moodle.csv takes each folder for one student's, and would replace a grade that was "
            "entered by hand. If there are groups or such grades, give the grading worksheet as "
            "`--roster`."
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


def scaled(score: float | None, top: float, out_of: float | None) -> float | None:
    return as_points(round(score * out_of / top, 2)) if score and out_of else score


def _total(result: Result, score: float | None) -> Cell:
    return "incomplete" if result.unmarked else _or_ungraded(score)


def _or_ungraded(score: float | None) -> Cell:
    return UNGRADED if score is None else score


def as_csv(rows: Iterable[Sequence[Cell]]) -> str:
    sheet = io.StringIO()
    csv.writer(sheet).writerows([_as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return sheet.getvalue()


def _as_text(cell: str) -> str:
    return cell if cell == _NO_DATE else _FORMULA.sub(r"\1'", printable(cell))
