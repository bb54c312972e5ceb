"""Parts of a kata that a person marks: how a starter asks for one, and how to find the answer."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jaxcrimes.course._toml import Table, is_text, matches
from jaxcrimes.records import as_points

PLACEHOLDER = "Write your answer here, and keep the lines that begin and end it."
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_NAME = r"[A-Za-z]\w*(?:-\w+)*"
# Exporting a notebook puts `#` or quotes around a Markdown cell's lines.
_MARKER = re.compile(rf"(?im)^[^\w\n]*(BEGIN|END) +ANSWER\b[ :`*]*+({_NAME})?[^\w\n]*$")
_PASTED_IMAGE = re.compile(r"data:(image/[\w+]+);base64,([\w+/=]+)")


@dataclass(frozen=True)
class Written:
    """A `[[written]]` table of `kata.toml`. Its points are in addition to the kata's."""

    name: str
    title: str
    points: float
    rubric: str = ""

    @property
    def markers(self) -> tuple[str, str]:
        """The lines between which a student answers."""
        return f"BEGIN ANSWER {self.name}", f"END ANSWER {self.name}"


@dataclass(frozen=True)
class Piece:
    """Some of a student's file: text, or an image in base64 if it has an `image_type`."""

    text: str
    image_type: str = ""


@dataclass(frozen=True)
class Found:
    """No `pieces` means that the part was left as it was. `doubt` tells of a missing marker."""

    pieces: tuple[Piece, ...]
    doubt: str = ""


def load_written(kata: Table) -> tuple[Written, ...]:
    def is_worth(value: Any) -> bool:
        return type(value) in (int, float) and 0 < value < float("inf")

    parts: dict[str, Written] = {}
    for table in kata.tables("written"):
        name = table.take("name", 'a word such as "derivation"', matches(_NAME))
        if name.casefold() in parts:
            raise table.mistake("name", f"is {name!r} twice", "Give each part its own.")
        title, points = table.text("title"), table.take("points", "a number above 0", is_worth)
        rubric = table.take("rubric", "some text", is_text, "")
        parts[name.casefold()] = Written(name, title, as_points(points), rubric.strip())
        table.refuse_other_keys()
    return tuple(parts.values())


def pieces_of(text: str) -> list[Piece]:
    """A script whole, or a notebook's cells in order, each with what it printed and its images."""
    try:
        cells = json.loads(text, strict=False)["cells"]
        return [piece for cell in cells for piece in _pieces_of_cell(cell) if piece.text.strip()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [Piece(text)]


def _pieces_of_cell(cell: dict[str, Any]) -> Iterator[Piece]:
    # Colab keeps a pasted image in the text, and Jupyter in the attachments.
    parts = _PASTED_IMAGE.split(re.sub(r"\r\n?", "\n", "".join(cell.get("source") or "")))
    yield Piece(parts[0])
    for kind, data, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield from [Piece(data, kind)] * (kind in IMAGE_TYPES) + [Piece(after)]
    outputs = [
        out.get("data") or {"text/plain": out.get("text")} for out in cell.get("outputs", [])
    ]
    for bundle in [*(cell.get("attachments") or {}).values(), *outputs]:
        kind = next((kind for kind in IMAGE_TYPES if kind in bundle), "")
        yield Piece("".join(bundle.get(kind or "text/plain") or ""), kind)


def find_written(part: Written, pieces: Sequence[Piece]) -> Found | None:
    """What lies between the part's markers, in every copy of them. None if it has neither."""
    found: list[Piece] = []
    since_marker: list[Piece] = []
    is_inside, is_seen, doubt = False, False, ""
    for piece in [*_split_at_markers(pieces), ("BEGIN", "")]:
        if isinstance(piece, Piece):
            since_marker.append(piece)
            continue
        word, name = piece
        is_its_own = name == part.name.casefold() or (is_inside and word == "END" and not name)
        is_its_end = is_its_own and word == "END"
        if is_inside != is_its_end:
            lost = "END" if is_inside else "BEGIN"
            doubt = f"The line `{lost} ANSWER {part.name}` is missing, so more may be shown."
        if is_inside or is_its_end:
            found += since_marker
        is_inside, is_seen, since_marker = is_its_own and not is_its_end, is_seen or is_its_own, []
    shown = [p if p.image_type else replace(p, text=_without_placeholder(p.text)) for p in found]
    return Found(tuple(p for p in shown if p.text.strip("#\"' \t\n")), doubt) if is_seen else None


def _split_at_markers(pieces: Sequence[Piece]) -> Iterator[Piece | tuple[str, str]]:
    for piece in pieces:
        parts = [piece.text] if piece.image_type else _MARKER.split(piece.text)
        yield replace(piece, text=parts[0])
        for word, name, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            yield word.upper(), (name or "").casefold()
            yield Piece(after)


def _without_placeholder(text: str) -> str:
    return re.sub(rf"(# )?{re.escape(PLACEHOLDER)}", "", text).strip("\n")
