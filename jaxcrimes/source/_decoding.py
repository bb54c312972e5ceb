"""From a file's bytes to its text."""

from __future__ import annotations

# Latin-1 gives every byte a letter, so a comment in some other code page does not lose the file.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """The text of a file that a person saved, with "\\n" line endings and no byte order mark.

    It never raises, so bytes that are no text come out as nonsense, usually with a "\\0" in it.
    """
    # Imported here, as most commands and both libraries never read a file.
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=float("inf")
    )
    text = str(matches.best()).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # A lone Ctrl-Z is how old Windows tools end a file.
    return text.removesuffix("\x1a")
