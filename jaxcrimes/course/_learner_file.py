"""Reads source files however an editor saved them."""

from __future__ import annotations

import codecs
import io
import tokenize
from pathlib import Path

from jaxcrimes.errors import UserError

MAX_SOURCE_BYTES = 1_000_000
# UTF-32's mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    text = _decode(data)
    if "\0" in text:
        raise UnreadableFile(f"{path} is not text.", "Save it as plain text, in UTF-8.")
    # A lone Ctrl-Z is how old Windows tools end a file.
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # Source is mostly ASCII, so UTF-16 without a mark has a zero in every other byte.
    for zeros, encoding in ((data[1::2], "utf-16-le"), (data[0::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2:
            return data.decode(encoding, errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    try:
        declared, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode(declared)
    except (SyntaxError, LookupError, UnicodeError):
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
