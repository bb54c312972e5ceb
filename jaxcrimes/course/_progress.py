"""What a learner has done so far, kept in `.jaxcrimes/progress.json`."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxcrimes.course._answer_file import read_code
from jaxcrimes.course._kata import Kata
from jaxcrimes.course._learner_file import UnreadableFile
from jaxcrimes.course._pack import Course
from jaxcrimes.course._workspace import Workspace
from jaxcrimes.course.storage import locked, unused_name, write_atomically
from jaxcrimes.course.syntax import without_demo
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, VerdictStatus, from_json, to_json


@dataclass(frozen=True)
class _Entry:
    status: VerdictStatus | None = None
    graded_digest: str = ""
    starter_digest: str = ""
    graded_at: float = 0.0
    solved: bool = False
    hints_shown: int = 0


@dataclass(frozen=True)
class _Stored:
    format: int
    courses: dict[str, dict[str, _Entry]]


class Progress:
    """One course's progress in one workspace. Every change is saved at once."""

    def __init__(self, workspace: Workspace, course: Course, warn: Callable[[str], None]) -> None:
        self._workspace, self._course, self._warn = workspace, course, warn
        self._path = workspace.state_folder / "progress.json"
        self._spare = workspace.state_folder / "progress.spare.json"
        self._stored = _Stored(FORMAT, {})
        if workspace.exists:
            try:
                self._stored = _read(self._path)
            except (OSError, ValueError):
                self._save(lambda: None)

    def status(self, kata: Kata) -> str:
        """The last verdict on the file as it is now; otherwise `missing` or `unchecked`."""
        path, entry = self._workspace.file_for(kata), self._entry(kata)
        if not path.exists():
            return "missing"
        try:
            unchanged = _digest(read_code(path).source(kata.function)) == entry.graded_digest
        except UnreadableFile:
            return "error"
        return entry.status if entry.status and unchanged else "unchecked"

    def has_solved(self, kata: Kata) -> bool:
        """Whether it has passed since it was last reset, whatever the file holds now."""
        return self._entry(kata).solved

    def starter_has_changed(self, kata: Kata) -> bool:
        """Whether the learner's file began as another starter than the pack has now."""
        given, path = self._entry(kata).starter_digest, self._workspace.file_for(kata)
        if not given or given == _digest(kata.starter):
            return False
        # A starter that has only gained an example to run asks for nothing new.
        return path.exists() and given != _digest(without_demo(kata.starter))

    def last_checked(self) -> Kata | None:
        checked = [kata for kata in self._course.katas if self._entry(kata).status]
        return max(checked, key=lambda kata: self._entry(kata).graded_at, default=None)

    def record_start(self, kata: Kata) -> None:
        self._update(kata, lambda _: {"starter_digest": _digest(kata.starter)})

    def record_verdict(self, kata: Kata, status: VerdictStatus, source: str) -> None:
        self._update(
            kata,
            lambda entry: {
                "status": status,
                "graded_digest": _digest(source),
                "graded_at": time.time(),
                "solved": entry.solved or status == "passed",
            },
        )

    def record_reset(self, kata: Kata) -> None:
        self._update(kata, lambda _: to_json(_Entry(starter_digest=_digest(kata.starter))))

    def reveal_hint(self, kata: Kata) -> int:
        """Count one more hint as shown, up to the last, and return how many that makes."""
        most = len(kata.hints)
        self._update(kata, lambda entry: {"hints_shown": min(max(entry.hints_shown, 0) + 1, most)})
        return self._entry(kata).hints_shown

    def _entry(self, kata: Kata) -> _Entry:
        return self._stored.courses.get(self._course.name, {}).get(kata.id, _Entry())

    def _update(self, kata: Kata, changes: Callable[[_Entry], dict[str, Any]]) -> None:
        def apply() -> None:
            entry = self._entry(kata)
            entries = self._stored.courses.setdefault(self._course.name, {})
            entries[kata.id] = dataclasses.replace(entry, **changes(entry))

        self._save(apply)

    def _save(self, change: Callable[[], None]) -> None:
        """Change what is on disk now, since another command may have written in the meantime."""
        changed = False
        try:
            self._workspace.create()
            with locked(self._workspace.state_folder):
                self._stored = self._read_or_recover()
                change()
                changed = True
                data = json.dumps(to_json(self._stored), indent=1).encode()
                write_atomically(self._path, data)
                write_atomically(self._spare, data)
        except OSError as error:
            if not changed:
                change()
            self._warn(f"Progress was not saved to {self._path}: {error.strerror}.")

    def _read_or_recover(self) -> _Stored:
        try:
            return _read(self._path)
        except (ValueError, IsADirectoryError):
            kept = unused_name(self._path.parent, "progress.damaged", ".json")
            self._path.replace(kept)
        try:
            stored, outcome = _read(self._spare), "It was rebuilt from a spare copy."
        except (OSError, ValueError):
            stored, outcome = _Stored(FORMAT, {}), ""
        outcome = outcome if stored.courses else "Run `jaxcrimes grade` to rebuild it."
        self._warn(f"The progress file was damaged, and is set aside as {kept}. {outcome}")
        return stored


def _read(path: Path) -> _Stored:
    try:
        data = json.loads(path.read_bytes())
    except FileNotFoundError:
        return _Stored(FORMAT, {})
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if isinstance(data, dict) and type(data.get("format")) is int and data["format"] > FORMAT:
        raise UserError(
            f"{path} was written by a newer jaxcrimes (format {data['format']}).",
            "Upgrade jaxcrimes to use this workspace. Nothing was changed.",
        )
    return from_json(_Stored, data)


def _digest(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()
