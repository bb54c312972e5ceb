"""What a file's name says about it."""

from __future__ import annotations

import re

from jaxcrimes.course import Kata, kata_id_in

# `name (2).py` from a browser, or `name-2.py` from Canvas; but `kata-2.py` is a kata's number.
_COPY = re.compile(
    r"(?: ?\((\d{1,3})\)|(?<!kata)-(\d{1,3})|-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?=\.|$)",
    re.IGNORECASE,
)
# After `-7`, Canvas adds a UUID in place of a number.
_FIRST_UUID_COPY = 8


def stem(name: str) -> str:
    """The name less its file type, which can be double. `j.doe` and `Doe Jr.` keep their dots."""
    types = "py|pyw|txt|ipynb|json|zip|tar|gz|tgz|bz2|xz|rar|7z|pdf|docx?|html|rtf|md"
    return re.sub(rf"(\.({types}))+$", "", name, flags=re.IGNORECASE) or name


def original(name: str) -> str:
    """The name before it was copied or handed in again."""
    return _COPY.sub("", name)


def copy_number(path: str) -> int:
    copies = _COPY.findall(path.replace("/", "."))
    return sum(int(browser or canvas or _FIRST_UUID_COPY) for browser, canvas in copies)


def is_named_for(kata: Kata, name: str) -> bool:
    name = original(name)
    if (number := kata_id_in(name)) is not None:
        return number == kata.id or stem(name).casefold() == stem(kata.file_name)
    topic = kata.folder.name.partition("_")[2]
    return stem(name).casefold() in (kata.function, topic, stem(kata.file_name))
