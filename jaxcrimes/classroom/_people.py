"""Tells whether a download, a roster, a sheet of marks and earlier results mean one person."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

System = Literal["Canvas", "Moodle", "Blackboard", "plain"]

GROUP_WORDS = "team|group|grp|pair|squad|gruppe|groupe|grupo|gruppo|groep|equipo|[eé]quipe"


@dataclass(frozen=True)
class Person:
    """`system` is the one that gave out `id`. `aliases` are logins and student numbers."""

    name: str
    id: str | None = None
    system: System = "plain"
    aliases: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.id and self.id != self.name else self.name

    @property
    def has_name(self) -> bool:
        """False if an id or a login stands in for it, as under blind marking."""
        return self.name not in (self.id, f"Participant {self.id}", *self.aliases)


def words_of(name: str) -> list[str]:
    """Without case, accents or punctuation, all of which systems drop in their own ways."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f]", "", letters))


def _spellings(name: str) -> set[str]:
    """`Jane Doe`, `Doe, Jane` and Canvas's `doejane` have one in common."""
    words = [_id_key(word) for word in words_of(name)]
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _id_key(text: str) -> str:
    """A spreadsheet takes the zeros off the front of a number."""
    return text.casefold().lstrip("0") or text


class Directory:
    """Looks people up by id and then by name, and answers with positions in `people`."""

    def __init__(self, people: Sequence[Person]) -> None:
        self._people = people
        self._by_id: defaultdict[str, set[int]] = defaultdict(set)
        self._by_spelling: defaultdict[str, set[int]] = defaultdict(set)
        for index, person in enumerate(people):
            if person.id:
                self._by_id[_id_key(person.id)].add(index)
            for name in (person.name, *person.aliases):
                for spelling in _spellings(name):
                    self._by_spelling[spelling].add(index)

    def find(self, person: Person) -> list[int]:
        """Everyone who could be meant. An id that contradicts the name gives both people."""
        named = {i for key in _spellings(person.name) for i in self._by_spelling.get(key, ())}
        numbered = self._by_id.get(_id_key(person.id or ""), set())
        same_system = {i for i in named | numbered if self._shares_ids(person, i)}
        if person.system != "plain":
            numbered = {i for i in numbered if self._people[i].system in ("plain", person.system)}
        if numbered and person.system == "Moodle" and not numbered & named:
            # The number may be that of a group, whose name is an alias of its members.
            return sorted(numbered | named)
        if numbered:
            return sorted(numbered & same_system or numbered & named or numbered | named)
        named -= same_system
        return sorted({i for i in named if self._people[i].name == person.name} or named)

    def _shares_ids(self, person: Person, index: int) -> bool:
        other = self._people[index]
        return bool(person.id and other.id) and person.system == other.system != "plain"


def pair_up(people: Sequence[Person], others: Sequence[Person]) -> dict[int, int]:
    """For each position in `people`, that of the same person in `others`, if it is beyond doubt."""
    directory = Directory(others)
    found = {index: directory.find(person) for index, person in enumerate(people)}
    claims = {index: matches[0] for index, matches in found.items() if len(matches) == 1}
    rivals = Counter(claims.values())

    def is_exact(person: Person, other: Person) -> bool:
        return person.id == other.id if person.id and other.id else person.name == other.name

    exact = {index for index, other in claims.items() if is_exact(people[index], others[other])}
    exact_rivals = Counter(claims[index] for index in exact)
    return {
        index: other
        for index, other in claims.items()
        if rivals[other] == 1 or (index in exact and exact_rivals[other] == 1)
    }
