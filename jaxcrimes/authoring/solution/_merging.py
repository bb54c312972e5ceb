"""Carries edits that were made by hand over to a file that has been generated again."""

from __future__ import annotations

import difflib

_Edit = tuple[int, int, list[str]]


def merged(earlier: str, by_hand: str, new: str, hand_first: bool) -> tuple[str, bool]:
    """The text, and whether it has every edit. Where both changed a line, the `new` one stands.

    `hand_first` settles the order where both added lines at the same place.
    """
    lines = _lines(earlier)
    ours = _edits(lines, new)
    theirs = [edit for edit in _edits(lines, by_hand) if edit not in ours]
    kept = [(a, b, text) for a, b, text in theirs if not any(a < d and c < b for c, d, _ in ours)]
    in_order = sorted(kept + ours if hand_first else ours + kept, key=lambda edit: edit[:2])
    for start, stop, text in reversed(in_order):
        lines[start:stop] = text
    return "".join(lines), kept == theirs


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")]


def _edits(lines: list[str], text: str) -> list[_Edit]:
    other = _lines(text)
    changes = difflib.SequenceMatcher(None, lines, other, autojunk=False).get_opcodes()
    return [(a, b, other[c:d]) for tag, a, b, c, d in changes if tag != "equal"]
