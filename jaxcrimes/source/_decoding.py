"""From a file's bytes to its text."""

from __future__ import annotations

# Latin-1 gives every byte a letter, so a comment in some other code page does not lose the file.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
# Python honours a `# coding:` comment in the first two lines.
_HEADER_BYTES = 100


def decode(data: bytes) -> str:
    """The text of a file that a person saved, with "\\n" line endings and no byte order mark.

    Reads UTF-8, UTF-16, UTF-32, Windows-1252 and what a `# coding:` comment declares. It never
    raises, so bytes that are no text come out as nonsense, usually with a "\\0" in it.
    """
    # Imported here, as most commands and both libraries never read a file.
    from charset_normalizer import from_bytes, utils

    declared = utils.any_specified_encoding(data, _HEADER_BYTES)
    match = from_bytes(
        data,
        cp_isolation=[*_ENCODINGS, declared or "utf_8"],
        preemptive_behaviour=bool(declared),
        threshold=float("inf"),
    ).best()
    text = str(match).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # A lone Ctrl-Z is how old Windows tools end a file.
    return text.removesuffix("\x1a")
