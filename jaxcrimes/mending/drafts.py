"""A proposed edit, and the source as it stands after some edits."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field


class Kind(enum.Enum):
    """What it takes to trust an edit."""

    RESPELLING = enum.auto()  # The code has one meaning, so it is enough that the edit runs.
    REWRITE = enum.auto()  # It must agree with the code as it runs without `jit`.
    GUESS = enum.auto()  # Others may work too, and mean something else.


@dataclass(frozen=True)
class Change:
    """`text` takes the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Proposal:
    """Changes to one file, in order. `advice` is a word of the rule's sentence that it follows."""

    meaning: str
    kind: Kind
    file: str
    before: str
    changes: tuple[Change, ...]
    advice: str = ""

    @property
    def after(self) -> str:
        text = self.before
        for change in reversed(self.changes):
            text = text[: change.start] + change.text + text[change.end :]
        return text

    def moved(self, offset: int, is_end: bool = False) -> int:
        """Where a place goes. One inside a change goes to its start, or with `is_end` its end."""
        shift = 0
        for change in self.changes:
            if change.start >= offset if is_end else change.end > offset:
                return (offset if is_end else min(offset, change.start)) + shift
            offset = max(offset, change.end)
            shift += len(change.text) - (change.end - change.start)
        return offset + shift


@dataclass(frozen=True)
class Draft:
    """The user's files after `proposals`, each of which was made to the result of the last."""

    proposals: tuple[Proposal, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)

    def with_(self, proposal: Proposal) -> Draft:
        return Draft((*self.proposals, proposal), {**self.texts, proposal.file: proposal.after})

    @property
    def originals(self) -> dict[str, str]:
        return {each.file: each.before for each in reversed(self.proposals)}

    @property
    def meanings(self) -> list[str]:
        return list(dict.fromkeys(each.meaning for each in self.proposals))

    def has(self, kind: Kind) -> bool:
        return any(each.kind is kind for each in self.proposals)

    def moved(self, file: str, offset: int, is_end: bool = False, since: int = 0) -> int:
        for proposal in self.proposals[since:]:
            offset = proposal.moved(offset, is_end) if proposal.file == file else offset
        return offset

    def changed_places(self, file: str) -> list[int]:
        """Where each change begins, in the file as it is now."""
        places = []
        for at, proposal in enumerate(self.proposals):
            shift = 0
            for change in proposal.changes if proposal.file == file else ():
                places.append(self.moved(file, change.start + shift, since=at + 1))
                shift += len(change.text) - (change.end - change.start)
        return places
