"""The error index: from an exception's name or text to the crimes that can cause it."""

from __future__ import annotations

import builtins
import functools
import re
from dataclasses import dataclass

from jaxcrimes._jax_compat.messages import all_messages
from jaxcrimes.crimes._catalogue import CRIMES, Crime, ErrorSection, crime_named
from jaxcrimes.crimes._tracebacks import PastedError, read_errors
from jaxcrimes.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class KnownError:
    """A page's entry for an error, with the patterns that it names. `example` raises it."""

    section: ErrorSection
    crimes: tuple[Crime, ...]
    pattern: str = ""
    detail: str = ""
    example: str = ""

    @property
    def clues(self) -> dict[str, str]:
        """Patterns for fields of a `PastedError`. If there are any, one of them must match."""
        clues = {"called": self.section.called, "line": self.section.line, "message": self.detail}
        return {field: pattern for field, pattern in clues.items() if pattern}

    @property
    def is_told_by_class(self) -> bool:
        """A class that is a library's own tells the crime, also in a message that is new to us."""
        name = self.section.exception
        is_general = hasattr(builtins, name) or name == "JaxRuntimeError"
        return bool(self.pattern) and not (is_general or self.clues)

    def pattern_for(self, error: PastedError) -> str:
        """Text that lacks its first line may hold only the detail."""
        return self.detail if self.detail and not error.name else self.pattern

    def fits(self, error: PastedError) -> bool:
        """Whether the frames and details allow it. The message is matched separately."""
        found = [re.search(clue, getattr(error, field)) for field, clue in self.clues.items()]
        return (error.may_be_from_jax or not self.section.needs_jax) and (any(found) or not found)


@functools.cache
def known_errors() -> tuple[KnownError, ...]:
    messages = all_messages()

    def known(crime: Crime, section: ErrorSection) -> KnownError:
        crimes = (crime, *map(crime_named, section.also))
        if not section.message:
            return KnownError(section, crimes)
        pattern = messages[section.message].pattern
        detail = messages[section.detail].pattern if section.detail else ""
        example = messages[section.detail or section.message].programs[0]
        return KnownError(section, crimes, pattern, detail, example)

    return tuple(known(crime, section) for crime in CRIMES for section in crime.errors)


def errors_in(pasted: str) -> list[KnownError]:
    """The entries for the last exception in the text that has any, the likeliest first."""
    return next(filter(None, map(_entries_for, read_errors(pasted))), [])


def _entries_for(error: PastedError) -> list[KnownError]:
    """A message may go on to mention other errors, so the earliest match leads."""
    fitting = [known for known in known_errors() if known.pattern and known.fits(error)]
    told_apart = {known.pattern for known in fitting if known.clues}
    ranks = {
        known: (match.start(), -match.end())
        for known in fitting
        if known.clues or known.pattern not in told_apart
        if (match := re.search(known.pattern_for(error), error.message, re.IGNORECASE))
    }
    names = re.findall(r"\w+", error.name or error.message)
    by_class = [
        each for each in fitting if each.is_told_by_class and each.section.exception in names
    ]
    return sorted(ranks, key=ranks.__getitem__) or by_class


def look_up(query: str) -> tuple[list[Crime], KnownError | None]:
    """What a number, a slug, an exception or its text stands for, the likeliest crime first.

    For an error, the likeliest entry of the index comes with them.
    """
    word = query.strip().removesuffix(":").rpartition(".")[2].casefold()
    slug = word.replace("_", "-").replace(" ", "-")
    is_name = len(query.split()) <= 2 and len(word) < 100
    for crime in CRIMES if is_name else ():
        if slug == crime.slug or re.fullmatch(rf"0*{crime.number}[a-z]?", word):
            return [crime], None
    errors = errors_in(query)
    named = [e for e in known_errors() if is_name and e.section.exception.casefold() == word]
    if entries := errors or sorted(named, key=lambda entry: bool(entry.clues)):
        crimes = dict.fromkeys(crime for entry in entries for crime in entry.crimes)
        return list(crimes), next(iter(errors), None)
    if not is_name:
        raise UsageError(
            "No page covers this message.",
            "`jaxcrimes run your_script.py` shows the line that raised it, and the values there.",
        )
    names = [crime.slug for crime in CRIMES] + [e.section.exception for e in known_errors()]
    raise UsageError(
        f"There is no crime called `{query}`.",
        f"{did_you_mean(word, names)}Run `jaxcrimes explain` to see them all.",
    )
