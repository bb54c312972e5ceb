"""Each verdict is saved as it is reached, so that a run can be killed at any moment and resume."""

from __future__ import annotations

import contextlib
import hashlib
import json
from importlib import metadata
from pathlib import Path
from typing import Any

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom.intake import Student
from jaxcrimes.course import Kata
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, Verdict, from_json, to_json

FOLDER = ".resume"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return _digest([hashlib.sha256(f.read_bytes()).hexdigest() for f in files if f.is_file()])


class Record:
    """One stored JSON object. A damaged one counts as empty: all that it costs is time."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.values: dict[str, Any] = {}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self.values = dict(json.loads(path.read_bytes())) if path else {}
        if isinstance(version := self.values.get("format"), int) and version > FORMAT:
            cause = f"{path} was written by a newer jaxcrimes."
            raise UserError(cause, "Upgrade, or give `--out` a new folder.")

    def save(self, **values: Any) -> None:
        self.values |= values | {"format": FORMAT}
        if self._path:
            write_atomically(self._path, json.dumps(self.values).encode())


class Page:
    """One student's verdicts. Each holds only while everything that led to it is the same."""

    def __init__(self, path: Path | None = None, settings: dict[str, str] | None = None) -> None:
        self._record, self._settings = Record(path), settings or {}
        self.recalled = 0
        self.is_blank = not self._record.values

    def recall(self, kata: Kata, evidence: Any) -> Verdict | None:
        with contextlib.suppress(LookupError, TypeError, ValueError):
            saved = self._record.values[kata.id]
            if saved["key"] == self._key(kata, evidence):
                verdict = from_json(Verdict, saved["verdict"])
                self.recalled += 1
                return verdict
        return None

    def record(self, kata: Kata, evidence: Any, verdict: Verdict) -> None:
        entry = {"key": self._key(kata, evidence), "verdict": to_json(verdict)}
        self._record.save(**{kata.id: entry})

    def _key(self, kata: Kata, evidence: Any) -> str:
        return _digest([self._settings.get(kata.id), evidence])


class Ledger:
    """`seed` is the one asked for, else that of the run being resumed, else `fresh_seed`."""

    def __init__(self, out: Path, isolation: Isolation, seed: int | None, fresh_seed: int) -> None:
        self.folder = out / FOLDER
        self.folder.mkdir(parents=True, exist_ok=True)
        self.run = Record(self.folder / "run.json")
        saved = self.run.values.get("seed")
        self.seed: int = seed if seed is not None else saved if type(saved) is int else fresh_seed
        self.run.save(seed=self.seed)
        assignment, versions = isolation.assignment, map(_version, ("jaxcrimes", "jax", "numpy"))
        shared = [self.seed, assignment.timeout, bool(isolation.sandbox), *versions]
        self._settings = {
            kata.id: _digest([shared, *map(file_digest, assignment.files_of(kata))])
            for kata in assignment.katas
        }

    def page(self, student: Student) -> Page:
        return Page(
            self.folder / f"{_digest([student.name, student.id])[:24]}.json", self._settings
        )


def _version(package: str) -> str | None:
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None
