"""The error index: from an exception's name or text to the crimes that can cause it."""

from __future__ import annotations

import builtins
import collections
import functools
import re
from dataclasses import dataclass

from jaxcrimes._jax_compat.messages import all_messages
from jaxcrimes.crimes._catalogue import CRIMES, Crime, ErrorSection, crime_named
from jaxcrimes.errors import UsageError, did_you_mean

_ERROR_LINE = re.compile(r"(?:Error|Exception)(?:\x1b\[[\d;]*m)*:.{0,60}")
_MOST_ERROR_LINES = 50_000
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_MOST_PASSAGES, _PASSAGE_LENGTH, _LONGEST_NAME = 20, 2000, 80


@dataclass(frozen=True)
class KnownError:
    """`pattern` finds it in a pasted message, also in JavaScript; `example` raises it."""

    exception: str
    pattern: str
    meaning: str
    crimes: tuple[Crime, ...]
    example: str = ""
    says: str = ""
    fix: str = ""

    @property
    def name_pattern(self) -> str:
        """A class that is a library's own tells the crime, also in a message that is new to us."""
        is_general = hasattr(builtins, self.exception) or self.exception == "JaxRuntimeError"
        is_telling = self.example and not is_general
        return rf"\b{self.exception}\b" if is_telling else "(?!)"


@functools.cache
def known_errors() -> tuple[KnownError, ...]:
    messages = all_messages()

    def known(crime: Crime, section: ErrorSection) -> KnownError:
        message = messages[section.message] if section.message else None
        pattern, example = (message.pattern, message.programs[0]) if message else ("(?!)", "")
        crimes = (crime, *map(crime_named, section.also))
        return KnownError(
            section.exception, pattern, section.meaning, crimes, example, section.says, section.fix
        )

    return tuple(known(crime, section) for crime in CRIMES for section in crime.errors)


def shortened(log: str) -> str:
    """Of a long log, its last few errors and its end. The patterns are too slow for all of it."""
    if len(log) <= _MOST_PASSAGES * _PASSAGE_LENGTH:
        return log
    # A message that is repeated with other numbers counts once.
    starts: dict[str, int] = {}
    for match in collections.deque(_ERROR_LINE.finditer(log), _MOST_ERROR_LINES):
        starts.setdefault(match[0].translate(_WITHOUT_DIGITS), match.start())
    chosen = [*list(starts.values())[-_MOST_PASSAGES:], len(log) - _PASSAGE_LENGTH]
    passages = (log[max(at - _LONGEST_NAME, 0) : at + _PASSAGE_LENGTH] for at in chosen)
    return "\n...\n".join(["", *passages, ""])


def errors_in(message: str) -> list[KnownError]:
    """A message may go on to mention other errors, so the earliest match leads."""
    text = " ".join(message.split())
    found = [(re.search(each.pattern, text, re.IGNORECASE), each) for each in known_errors()]
    ranked = [((match.start(), -match.end()), error) for match, error in found if match]
    by_text = [error for _, error in sorted(ranked, key=lambda pair: pair[0])]
    return by_text or [error for error in known_errors() if re.search(error.name_pattern, text)]


def look_up(query: str) -> list[Crime]:
    """What a number, a slug, an exception or its text stands for, the likeliest crime first."""
    word = query.strip().removesuffix(":").rpartition(".")[2].casefold()
    slug = word.replace("_", "-").replace(" ", "-")
    is_name = len(query.split()) <= 2
    for crime in CRIMES if is_name else ():
        if slug == crime.slug or re.fullmatch(rf"0*{crime.number}[a-z]?", word):
            return [crime]
    errors = errors_in(query)
    errors = errors or [e for e in known_errors() if is_name and e.exception.casefold() == word]
    if errors:
        return list(dict.fromkeys(crime for error in errors for crime in error.crimes))
    if not is_name:
        raise UsageError(
            "No page covers this message.",
            "`jaxcrimes run your_script.py` shows the line that raised it, and the values there.",
        )
    names = [crime.slug for crime in CRIMES] + [error.exception for error in known_errors()]
    raise UsageError(
        f"There is no crime called `{query}`.",
        f"{did_you_mean(word, names)}Run `jaxcrimes explain` to see them all.",
    )
