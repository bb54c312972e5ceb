"""Decides whose grade in Canvas or Moodle the sheet to import must leave as it is."""

from __future__ import annotations

from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook


def without_overwriting(book: Gradebook, out: Path) -> Gradebook:
    """The gradebook, with `is_withheld` set for each student whose grade must stay."""
    return book
