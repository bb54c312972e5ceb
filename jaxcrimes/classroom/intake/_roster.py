"""Reads who is enrolled: a list of names or ids, a gradebook export, or Moodle's worksheet."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.classroom._people import Person, System, words_of
from jaxcrimes.classroom.intake._table import Row, Table, read_table
from jaxcrimes.errors import UserError
from jaxcrimes.render import printable

_NAMES = ("name", "student", "fullname", "studentname")
_FIRST_NAMES, _LAST_NAMES = ("firstname", "givenname"), ("lastname", "surname", "familyname")
_IDS = ("id", "identifier", "studentid", "userid")
_ALIASES = ("username", "login", "idnumber", "studentid", "sisuserid", "sisloginid")
_EMAILS = ("email", "emailaddress", "sisloginid")
PERSON_KEYS = (*_NAMES, *_IDS, *_ALIASES)
_CANVAS_COLUMNS = {"sisuserid", "sisloginid", "section"}
_CANVAS_ASSIGNMENT = re.compile(r".* \(\d+\)")
_NOT_STUDENTS = ("points possible", "student, test", "total", "average")
_LATE_IN_MOODLE = re.compile(r"\blate\b", re.IGNORECASE)


@dataclass(frozen=True)
class Enrolled:
    """`cells` is their row in Moodle's worksheet, or their SIS ids and section in Canvas."""

    person: Person
    late: bool | None = None
    cells: tuple[str, ...] = ()


@dataclass(frozen=True)
class CanvasColumn:
    heading: str
    points: float | None


@dataclass(frozen=True)
class ClassList:
    """`header` is that of Moodle's worksheet, and `columns` are the assignments in Canvas."""

    file: str
    students: tuple[Enrolled, ...]
    header: tuple[str, ...] = ()
    columns: tuple[CanvasColumn, ...] = ()


def names_people(keys: set[str]) -> bool:
    return bool(keys & {*_NAMES, *_IDS, *_LAST_NAMES, "username"})


def person_in(row: Row, system: System = "plain") -> Person | None:
    name = row.get(*_NAMES) or f"{row.get(*_FIRST_NAMES)} {row.get(*_LAST_NAMES)}"
    name, number = " ".join(printable(name).split()), printable(row.get(*_IDS))
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", number, re.IGNORECASE):
        advice = "Format that column as text in the spreadsheet, and enter the ids again."
        raise row.mistake(f"the id `{number}` has lost its last digits", advice)
    # Moodle writes `Participant 12`, and a spreadsheet `12.0` or `12,345`.
    number = re.sub(r"^Participant\s*|(?<=\d)[.,]00?$", "", number, flags=re.IGNORECASE)
    if re.fullmatch(r"\d{1,3}([,. \u00a0\u202f]\d{3})+", number):
        number = re.sub(r"\D", "", number)
    aliases = [row.get(key) for key in (*_ALIASES, *_EMAILS)]
    aliases += [row.get(key).partition("@")[0] for key in _EMAILS]
    aliases = [alias for alias in dict.fromkeys([number * (system == "plain"), *aliases]) if alias]
    if not any(map(words_of, (name, number, *aliases))):
        return None
    blind = f"Participant {number}" if system == "Moodle" else ""
    return Person(name or blind or number or aliases[0], number or None, system, tuple(aliases))


def read_roster(path: Path) -> ClassList:
    wanted = "a `name` or an `id` column, or the columns of a Canvas or Moodle export in English"
    table = read_table(path, names_people, wanted)
    keys = set(table.keys)
    is_canvas = keys >= {"student", "id"} and bool(keys & _CANVAS_COLUMNS)
    is_worksheet = keys >= {"identifier", "grade"}
    system: System = "Canvas" if is_canvas else "Moodle" if is_worksheet else "plain"
    students: dict[Person, Enrolled] = {}
    for row in table.rows:
        person = person_in(row, system)
        if person is None or person.name.casefold() in _NOT_STUDENTS:
            continue
        if system != "plain" and not (person.id or "").isdecimal():
            if not _is_a_summary(row, person):
                raise row.mistake(f"{person.name} has no {system} id", "Download the sheet again.")
        elif is_worksheet:
            if "maximumgrade" in keys and not number_in(most := row.get("maximumgrade")):
                raise row.mistake(f"the maximum grade `{most}` is no number", "Download it again.")
            status = row.get("status")
            is_submitted = status.casefold().startswith("submitted")
            late = bool(_LATE_IN_MOODLE.search(status)) if is_submitted else None
            students[person] = Enrolled(person, late, row.cells)
        else:
            cells = (row.get("sisuserid"), row.get("sisloginid"), row.get("section")) * is_canvas
            students[person] = Enrolled(person, row.yes_or_no("late"), cells)
    if not students:
        raise UserError(f"{path} lists nobody.", "Give a roster with a row for each student.")
    header = tuple(map(str.strip, table.header)) if is_worksheet else ()
    return ClassList(
        path.name, tuple(students.values()), header, _columns(table) if is_canvas else ()
    )


def _is_a_summary(row: Row, person: Person) -> bool:
    """Canvas puts rows with no id under the header, in the course's language."""
    return not row.get("id", "identifier") or (person.id or "").casefold() in _NOT_STUDENTS


def _columns(table: Table) -> tuple[CanvasColumn, ...]:
    possible = [row for row in table.rows if row.get("student") and not row.get("id")]
    cells = possible[0].cells if possible else [""] * len(table.header)
    return tuple(
        CanvasColumn(heading.strip(), number_in(cell))
        for heading, cell in zip(table.header, cells, strict=True)
        if _CANVAS_ASSIGNMENT.fullmatch(heading.strip())
    )


def number_in(cell: str) -> float | None:
    """With a decimal point or comma. `1,000` could be either of two numbers, so it is neither."""
    text = unicodedata.normalize("NFKC", cell).strip()
    is_number = re.fullmatch(
        r"\+?(\d+\.?\d*|\.\d+|\d+,(\d\d?|\d{4,})|0,\d+)([eE][-+]?\d\d?)?", text
    )
    return float(text.replace(",", ".")) if is_number else None
