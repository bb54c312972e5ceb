"""Reads source files however an editor saved them."""

from __future__ import annotations

from pathlib import Path

from jaxcrimes.errors import UserError
from jaxcrimes.source import decode

MAX_SOURCE_BYTES = 1_000_000


class UnreadableFile(UserError):
    """The path exists, but holds nothing that can be read as source."""


def read_source(path: Path, most_bytes: int = MAX_SOURCE_BYTES) -> str:
    """The file's text, with "\\n" line endings."""
    try:
        if not path.is_file():
            raise UnreadableFile(f"{path} is not a file.", "Put a Python file in its place.")
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise UnreadableFile(cause, "Check its permissions.") from None
    if len(data) > most_bytes:
        cause = f"{path} is larger than {most_bytes // 10**6} MB."
        raise UnreadableFile(cause, "Remove any data or output that is stored in it.")
    text = decode(data)
    if "\0" in text:
        raise UnreadableFile(f"{path} is not text.", "Save it as plain text, in UTF-8.")
    return text
