"""The error index: from an exception's name or text to the crimes that can cause it."""

from __future__ import annotations

import functools
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.crimes._catalogue import CRIMES, Crime, crime_named
from jaxcrimes.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class KnownError:
    exception: str
    pattern: str
    meaning: str
    crimes: tuple[Crime, ...]
    example: str = ""


@functools.cache
def known_errors() -> tuple[KnownError, ...]:
    text = Path(__file__).with_name("errors.toml").read_text(encoding="utf-8")
    return tuple(
        KnownError(**entry | {"crimes": tuple(map(crime_named, entry["crimes"]))})
        for entry in tomllib.loads(text)["errors"]
    )


def look_up(query: str) -> list[Crime]:
    """What a number, a slug, an exception or its text stands for, the likeliest crime first."""
    word = query.strip().partition(":")[0].rpartition(".")[2].casefold()
    slug = word.replace("_", "-").replace(" ", "-")
    for crime in CRIMES:
        if slug == crime.slug or re.fullmatch(rf"0*{crime.number}[a-z]?", word):
            return [crime]
    errors = [error for error in known_errors() if re.search(error.pattern, query)]
    errors = errors or [error for error in known_errors() if error.exception.casefold() == word]
    if errors:
        return list(dict.fromkeys(crime for error in errors for crime in error.crimes))
    names = [crime.slug for crime in CRIMES] + [error.exception for error in known_errors()]
    raise UsageError(
        f"There is no crime called `{query}`.",
        f"{did_you_mean(word, names)}Run `jaxcrimes explain` to see them all.",
    )
