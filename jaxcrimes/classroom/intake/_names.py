"""What a file's name says about it."""

from __future__ import annotations

import re

from jaxcrimes.course import Kata

_KATA_NUMBER = re.compile(r"(?:^|kata)[\s_-]*0*(\d{1,3})([a-z]?)(?![a-z\d])", re.IGNORECASE)
# `name (2).py` from a browser, or `name-2.py` from Canvas; but `kata-2.py` is a kata's number.
_COPY = re.compile(r"(?: ?\((\d{1,3})\)|(?<!kata)-(\d{1,3}))(?=\.|$)", re.IGNORECASE)


def stem(name: str) -> str:
    """The name less its file type, which can be double. `j.doe` and `Doe Jr.` keep their dots."""
    types = "py|pyw|txt|ipynb|json|zip|tar|gz|tgz|bz2|xz|rar|7z|pdf|docx?|html|rtf|md"
    return re.sub(rf"(\.({types}))+$", "", name, flags=re.IGNORECASE) or name


def original(name: str) -> str:
    """The name before it was copied or handed in again."""
    return _COPY.sub("", name)


def copy_number(path: str) -> int:
    return sum(int(browser or canvas) for browser, canvas in _COPY.findall(path.replace("/", ".")))


def kata_id_in(name: str) -> str | None:
    match = _KATA_NUMBER.search(name)
    return (match[1] + match[2]).lower() if match else None


def is_named_for(kata: Kata, name: str) -> bool:
    if (number := kata_id_in(name)) is not None:
        return number == kata.id or stem(original(name)).casefold() == stem(kata.file_name)
    topic = kata.folder.name.partition("_")[2]
    return stem(original(name)).casefold() in (kata.function, topic, stem(kata.file_name))
