"""What a person needs to mark the written parts: students' plots and files, and a sheet."""

from __future__ import annotations

import base64
import contextlib
import csv
import hashlib
import io
import itertools
import re
from pathlib import Path, PurePosixPath

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._results import Part, Result
from jaxcrimes.classroom.intake import read_marks_tables
from jaxcrimes.classroom.outputs._sheets import Cell, as_csv
from jaxcrimes.course import Piece
from jaxcrimes.errors import UserError

ATTACHMENTS = "attachments"
_HEADER = ("name", "id", "kata", "part", "out of", "score", "comment", "version")


def to_mark(book: Gradebook, index: int) -> list[tuple[Result, Part]]:
    """The work on one part, once for each submission: a group's is under its first member."""
    rows: dict[object, tuple[Result, Part]] = {}
    for place, result in enumerate(book.results):
        if result.handed_in:
            part = result.parts[index]
            rows.setdefault((result.group or place, part.answer_digest), (result, part))
    return list(rows.values())


def image_url(piece: Piece) -> str:
    """Shown in an `img`, not even an SVG can run a script or fetch anything."""
    data = piece.text
    if data.lstrip().startswith("<"):
        data = base64.b64encode(data.encode(errors="replace")).decode()
    return f"data:{piece.image_type};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', data)}"


def attachment_path(name: str, data: bytes) -> str:
    digest = hashlib.sha256(data).hexdigest()[:20]
    return f"{ATTACHMENTS}/{digest}{PurePosixPath(name).suffix.lower()}"


def attachments(book: Gradebook) -> dict[str, bytes]:
    parts = (part for result in book.results for part in result.parts)
    return {attachment_path(*file): file[1] for p in parts for file in p.writing.attachments}


def marks_sheets(book: Gradebook, out: Path) -> tuple[dict[str, bytes | None], list[str]]:
    """The sheets to write or remove, and the names of all that have rows still to be given.

    A sheet that someone has touched is left alone, and the rows that it lacks go in the next.
    """
    rows: list[list[Cell]] = [
        [
            *(result.person.name, result.person.id or "", part.kata.id, part.written.name),
            *(part.points, "", "", f"v{part.answer_digest}"),
        ]
        for index in range(len(book.assignment.written))
        for result, part in to_mark(book, index)
        if part.score is None
    ]
    # Giving a file again replaces the marks that it held, so its name is never used afresh.
    given = {mark.file for mark in book.policy.marks}
    files: dict[str, bytes | None] = {}
    waiting = []
    for number in itertools.count(1):
        path = out / (name := f"to-mark{f'.{number}' * (number > 1)}.csv")
        if name in given or (path.exists() and not _is_untouched(path)):
            rest = _lacking_in(path, rows)
            waiting += [name] * (rest != rows)
            rows = rest
        elif rows or path.exists():
            files[name] = as_csv([_HEADER, *rows]).encode("utf-8-sig") if rows else None
            waiting, rows = waiting + [name] * bool(rows), []
        else:
            break
    return files, waiting


def _is_untouched(path: Path) -> bool:
    lines = csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig", "replace"), newline=""))
    return tuple(next(lines, ())) == _HEADER and all(row[5:-1] == ["", ""] for row in lines if row)


def _lacking_in(path: Path, rows: list[list[Cell]]) -> list[list[Cell]]:
    """A sheet that is gone or cannot be read lacks them all."""
    listed = set[tuple[Cell, ...]]()
    with contextlib.suppress(UserError):
        for row in (row for table in read_marks_tables(path) for row in table.rows):
            listed |= {
                (who, *map(row.get, ("kata", "part", "version")))
                for who in (row.get("id"), row.get("name"))
                if who
            }
    # A roster can change a student's name, and a spreadsheet their id.
    return [row for row in rows if not any((who, *row[2:4], row[-1]) in listed for who in row[:2])]
