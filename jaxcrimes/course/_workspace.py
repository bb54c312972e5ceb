"""The folder that holds a learner's files."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.course._kata import Kata
from jaxcrimes.course.storage import locked, unused_name, write_atomically

_MARKER = ".jaxcrimes"
_DEFAULT_FOLDER = "jaxcrimes-work"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, start: Path) -> Workspace:
        """The workspace at, just below or above `start`; or else the one that would be made."""
        default = start / _DEFAULT_FOLDER
        for folder in (start, default, *start.parents):
            if os.path.isdir(folder / _MARKER):  # noqa: PTH112 - False, not an error, if forbidden
                return cls(folder)
        return cls(default)

    @property
    def state_folder(self) -> Path:
        return self.root / _MARKER

    @property
    def exists(self) -> bool:
        return self.state_folder.is_dir()

    def create(self) -> None:
        self.state_folder.mkdir(parents=True, exist_ok=True)

    def file_for(self, kata: Kata) -> Path:
        return self.root / kata.file_name

    def start(self, kata: Kata) -> bool:
        """Give the learner the starter unless they have the file already. True if it is new."""
        self.create()
        with locked(self.state_folder):
            if os.path.lexists(self.file_for(kata)):
                return False
            write_atomically(self.file_for(kata), kata.starter.encode())
        return True

    def reset(self, kata: Kata) -> Path | None:
        """Restore the starter. Returns the backup, or None if there was no work to keep."""
        self.create()
        path, starter, backup = self.file_for(kata), kata.starter.encode(), None
        with locked(self.state_folder):
            if path.exists() and (work := path.read_bytes()) != starter:
                folder = self.state_folder / "backups"
                folder.mkdir(exist_ok=True)
                backup = unused_name(folder, path.stem, path.suffix)
                write_atomically(backup, work)
            write_atomically(path, starter)
        return backup
