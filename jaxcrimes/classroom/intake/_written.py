"""What a student's files hold for a part that is marked by hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jaxcrimes.classroom.intake import _names
from jaxcrimes.classroom.intake._unpacking import HandIn
from jaxcrimes.course import Kata, Piece, Written, find_written

# Some or all of each file, by its path.
Excerpts = tuple[tuple[str, tuple[Piece, ...]], ...]


@dataclass(frozen=True)
class Writing:
    """`answers` lie between the part's markers. Without any, a marker needs `everything`.

    `attachments` are the pictures and documents that came with it, and `notes` are for the marker.
    """

    answers: Excerpts = ()
    everything: Excerpts = ()
    attachments: tuple[tuple[str, bytes], ...] = ()
    notes: tuple[str, ...] = ()


def find_writing(kata: Kata, part: Written, hand_in: HandIn, course: Sequence[Kata]) -> Writing:
    # Two katas may each have a part of this name.
    others = (other for other in course if other.file_name != kata.file_name)
    rivals = [other for other in others if any(p.name == part.name for p in other.written)]
    files = {
        path: tuple(pieces)
        for path, pieces in sorted(hand_in.texts.items(), key=lambda f: -_names.copy_number(f[0]))
        if not any(_names.is_named_for(rival, path.rpartition("/")[2]) for rival in rivals)
    }
    found = {path: it for path, pieces in files.items() if (it := find_written(part, pieces))}
    paths = {it.pieces: path for path, it in reversed(found.items()) if it.pieces}
    answers = tuple((path, found[path].pieces) for path in found if path in paths.values())
    notes = [it.doubt for it in found.values() if it.doubt]
    if not found:
        notes.append(f"No file has the line `BEGIN ANSWER {part.name}`.")
    elif not answers:
        notes.append(f"Nothing is written below `BEGIN ANSWER {part.name}`.")
    if not_shown := hand_in.not_shown:
        notes.append(f"These were handed in, and cannot be shown: {', '.join(not_shown)}.")
    everything = () if answers else tuple(files.items())
    attachments = tuple(hand_in.attachments.items())
    return Writing(answers, everything, attachments, tuple(dict.fromkeys(notes)))
