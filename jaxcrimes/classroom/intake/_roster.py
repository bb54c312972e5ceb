"""Reads who is enrolled: a list of names or ids, a gradebook export, or Moodle's worksheet."""

from __future__ import annotations

import dataclasses
import functools
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.classroom._people import Person, System, pair_up, words_of
from jaxcrimes.classroom.intake._table import Row, Table, heading_key, read_tables
from jaxcrimes.classroom.intake._times import times_in
from jaxcrimes.classroom.intake._worksheet import (
    extension_in,
    is_worksheet,
    lateness,
    refuse_a_translation,
)
from jaxcrimes.errors import UserError
from jaxcrimes.render import printable

_NAMES = ("name", "student", "fullname", "studentname")
_FIRST_NAMES, _LAST_NAMES = ("firstname", "givenname"), ("lastname", "surname", "familyname")
_IDS = ("id", "canvasuserid", "identifier", "studentid", "userid")
_ALIASES = ("username", "login", "idnumber", "studentid", "sisuserid", "sisloginid")
_EMAILS = ("email", "emailaddress", "sisloginid")
PERSON_KEYS = (*_NAMES, *_IDS, *_ALIASES)
_GROUPS = ("group", "groupname", "team", "teamname")
_CANVAS_COLUMNS = {"sisuserid", "sisloginid", "section"}
_CANVAS_ASSIGNMENT = re.compile(r"(.*?)(?:\s\(|\s?\uff08)(\d+)[)\uff09]", re.DOTALL)
_NOT_STUDENTS = ("points possible", "student, test", "total", "average")


@dataclass(frozen=True)
class Enrolled:
    """One student in a roster.

    Attributes:
        cells: Their row in Moodle's worksheet, or their SIS ids and section in Canvas.
        grades: What Canvas's export has for them under each of the roster's `columns`.
        submitted, extension: As `times_in` gives them.
    """

    person: Person
    late: bool | None = None
    cells: tuple[str, ...] = ()
    grades: tuple[str, ...] = ()
    group: str = ""
    submitted: str = ""
    extension: str = ""


@dataclass(frozen=True)
class CanvasColumn:
    heading: str
    points: float | None

    @property
    def title(self) -> str:
        return self.heading.rpartition(" (")[0]


@dataclass(frozen=True)
class ClassList:
    """`header` is that of Moodle's worksheet, and `columns` are the assignments in Canvas.

    `unclear_time` is the error for a time that could not be read. Only a due time makes it matter.
    """

    file: str
    students: tuple[Enrolled, ...]
    header: tuple[str, ...] = ()
    columns: tuple[CanvasColumn, ...] = ()
    unclear_time: tuple[str, ...] = ()

    @functools.cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(heading_key, self.header))

    @property
    def has_scale(self) -> bool:
        """Whether Moodle takes a word from a scale as the grade, in place of points."""
        return "scale" in self.keys

    def row_of(self, student: Enrolled) -> Row:
        """Their row in Moodle's worksheet. With any other roster, each cell is empty."""
        return Row(self.file, self.keys, student.cells)

    def columns_named(self, name: str) -> list[CanvasColumn]:
        """By the whole heading, or by the title without the number."""
        wanted = canvas_heading(name).casefold()
        return [c for c in self.columns if wanted in (c.heading.casefold(), c.title.casefold())]


def canvas_heading(text: str) -> str:
    """With an assignment's id as Canvas reads it: in plain brackets and digits."""
    match = _CANVAS_ASSIGNMENT.fullmatch(text.strip())
    return f"{match[1]} ({int(match[2])})" if match else text


def names_people(keys: set[str]) -> bool:
    return bool(keys & {*_NAMES, *_IDS, *_LAST_NAMES, "username"})


def only_lists_people(keys: set[str]) -> bool:
    about_people = {*PERSON_KEYS, *_FIRST_NAMES, *_LAST_NAMES, *_EMAILS, "section", "group", ""}
    return names_people(keys) and keys <= about_people


def person_in(row: Row, system: System = "plain") -> Person | None:
    first, last = row.get(*_FIRST_NAMES), row.get(*_LAST_NAMES)
    name = row.get(*_NAMES) or f"{first} {last}"
    if system == "Canvas":
        name = row.get("student") or ", ".join(filter(None, (last, first)))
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
    first, *others = tables = read_tables(path, names_people, wanted)
    system = _system_of(first)
    for table in others:
        if {system, _system_of(table)} != {"plain"} and table.keys != first.keys:
            advice = (
                "Give an export as it came, or start the name of a tab with `#` to leave it out."
            )
            raise UserError(f"{table.place} has other columns than tab `{first.tab}`.", advice)
    students: dict[Person, Enrolled] = {}
    unclear: list[UserError] = []
    for table in tables:
        _add_students(table, system, students, unclear)
    if not students:
        raise UserError(f"{path} lists nobody.", "Give a roster with a row for each student.")
    header = tuple(map(str.strip, first.header)) if system == "Moodle" else ()
    columns = _columns(first) if system == "Canvas" else ()
    error = (unclear[0].cause, unclear[0].next_step) if unclear else ()
    return ClassList(path.name, tuple(students.values()), header, columns, error)


def _system_of(table: Table) -> System:
    keys = set(table.keys)
    if keys >= {"student", "id"} and keys & _CANVAS_COLUMNS:
        return "Canvas"
    # Any list may have two names, an id and a section, so this takes something of Canvas's own.
    if keys >= {"lastname", "firstname", "id", "section"} and (
        "sisloginid" in keys or _assignments(table)
    ):
        return "Canvas"
    if is_worksheet(table):
        return "Moodle"
    refuse_a_translation(table, has_names=bool(keys & {*_NAMES, *_LAST_NAMES}))
    return "plain"


def _add_students(
    table: Table, system: System, students: dict[Person, Enrolled], unclear: list[UserError]
) -> None:
    """One who is listed twice counts once, though another tab may say more or less of them."""
    assignments = _assignments(table)
    rows = [(row, s) for row in table.rows if (s := _student_in(row, system, assignments))]
    people, earlier = list(dict.fromkeys(student.person for _, student in rows)), list(students)
    same = {people[i]: earlier[other] for i, other in pair_up(people, earlier).items()}
    for row, student in rows:
        person = same.get(student.person, student.person)
        if person.id and student.person.id not in (None, person.id, *person.aliases):
            person = student.person
        old = students.get(person, student)
        is_unlike = system != "plain" and (old.cells, old.grades) != (student.cells, student.grades)
        said = {"group": row.get(*_GROUPS), "submitted": "", "extension": ""}
        try:
            said["submitted"], said["extension"] = times_in(row, extension_in(row))
        except UserError as error:
            unclear.append(error)
        # One who is in two tutorial groups, say, is in no one group.
        if old.group and said["group"] not in ("", old.group):
            said["group"] = f"{old.group}, {said['group']}"
        if any("" != said[key] != getattr(old, key) != "" for key in ("submitted", "extension")):
            unclear.append(row.mistake(f"{person.label} has another time above", "Keep one."))
        if is_unlike or {old.late, student.late} == {True, False}:
            raise row.mistake(
                f"{person.label} has an earlier row that differs", "Keep one of them."
            )
        fuller = max(old, student, key=lambda one: (one.person.has_name, bool(one.person.id)))
        late = old.late if student.late is None else student.late
        group, submitted, extension = (text or getattr(old, key) for key, text in said.items())
        students[person] = dataclasses.replace(
            fuller, late=late, group=group, submitted=submitted, extension=extension
        )


def _student_in(row: Row, system: System, assignments: list[int]) -> Enrolled | None:
    person = person_in(row, system)
    if person is None or person.name.casefold() in _NOT_STUDENTS:
        return None
    if system == "plain":
        return Enrolled(person, row.yes_or_no("late"))
    if not (person.id or "").isdecimal():
        if _is_a_summary(row, person):
            return None
        advice = "Download the sheet again, with your language set to English."
        raise row.mistake(f"{person.name} has no {system} id", advice)
    if system == "Canvas":
        cells = row.get("sisuserid"), row.get("sisloginid"), row.get("section")
        grades = tuple(row.cells[index].strip() for index in assignments)
        return Enrolled(person, row.yes_or_no("late"), cells, grades)
    if "maximumgrade" in row.keys and not number_in(most := row.get("maximumgrade")):
        raise row.mistake(f"the maximum grade `{most}` is no number", "Download it again.")
    return Enrolled(person, lateness(row), row.cells)


def _is_a_summary(row: Row, person: Person) -> bool:
    """Canvas puts rows with no id under the header, in the course's language."""
    return not row.get("id", "identifier") or (person.id or "").casefold() in _NOT_STUDENTS


def _assignments(table: Table) -> list[int]:
    """The positions of the columns that are headed as Canvas heads an assignment."""
    return [i for i, text in enumerate(table.header) if _CANVAS_ASSIGNMENT.fullmatch(text.strip())]


def _columns(table: Table) -> tuple[CanvasColumn, ...]:
    possible = [row for row in table.rows if row.get("student", "lastname") and not row.get("id")]
    cells = possible[0].cells if possible else [""] * len(table.header)
    return tuple(
        CanvasColumn(canvas_heading(table.header[index]), number_in(cells[index]))
        for index in _assignments(table)
    )


def number_in(cell: str) -> float | None:
    """With a decimal point or comma. `1,000` could be either of two numbers, so it is neither."""
    text = unicodedata.normalize("NFKC", cell).strip()
    is_number = re.fullmatch(
        r"\+?(\d+\.?\d*|\.\d+|\d+,(\d\d?|\d{4,})|0,\d+)([eE][-+]?\d\d?)?", text
    )
    return float(text.replace(",", ".")) if is_number else None
