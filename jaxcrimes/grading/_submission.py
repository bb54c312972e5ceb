"""An answer to one kata, as it was read from a file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.course import Kata, UnreadableFile, read_code
from jaxcrimes.course.syntax import essence


@dataclass(frozen=True)
class Submission:
    """A file as it was when it was read. `source` is None if it is absent or unreadable.

    `stand_ins` are functions that replace the file's own, each with the code that defines it.
    """

    kata: Kata
    file: str
    source: str | None
    unreadable: str = ""
    stand_ins: tuple[tuple[str, str], ...] = ()

    @property
    def is_starter(self) -> bool:
        """Whether the function, and all that it uses, is as it was given."""
        function = self.kata.function
        return essence(self.source or "", function) == essence(self.kata.starter, function)

    @classmethod
    def read(cls, kata: Kata, path: Path) -> Submission:
        file = str(path.absolute())
        try:
            return cls(kata, file, read_code(path).source(kata.function) if path.exists() else None)
        except UnreadableFile as error:
            return cls(kata, file, None, str(error))
