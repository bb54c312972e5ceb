"""Each verdict is saved as it is reached, so that a run can be killed at any moment and resume."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom._results import kata_digest
from jaxcrimes.course import Kata
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, Verdict, from_json, to_json

FOLDER = ".resume"


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


class JsonFile:
    """One stored JSON object. A damaged one counts as empty: all that it costs is time."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.values: dict[str, object] = {}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self.values = dict(json.loads(path.read_bytes())) if path else {}
        if isinstance(version := self.values.get("format"), int) and version > FORMAT:
            cause = f"{path} was written by a newer jaxcrimes."
            raise UserError(cause, "Upgrade, or give `--out` a new folder.")

    def save(self, **values: object) -> None:
        self.values |= values | {"format": FORMAT}
        if self._path:
            write_atomically(self._path, json.dumps(self.values).encode())


@dataclasses.dataclass(frozen=True)
class _Saved:
    key: str
    verdict: Verdict


class StudentVerdicts:
    """One student's. Each holds only while everything that led to it is the same."""

    def __init__(self, path: Path | None = None, settings: dict[str, str] | None = None) -> None:
        self._file, self._settings = JsonFile(path), settings or {}
        self.recalled = 0

    def are_current(self, katas: Sequence[Kata]) -> bool:
        """Whether most would be recalled if the student's files have not changed."""
        saved = [self._saved(kata) for kata in katas]
        return 2 * sum(map(bool, saved)) >= len(saved)

    def recall(self, kata: Kata, evidence: object) -> Verdict | None:
        if (saved := self._saved(kata)) is None or saved.key != self._key(kata, evidence):
            return None
        self.recalled += 1
        return saved.verdict

    def record(self, kata: Kata, evidence: object, verdict: Verdict) -> None:
        """A verdict in doubt is not kept, so that the next run tries again."""
        if verdict.doubt is None:
            self._file.save(**{kata.id: to_json(_Saved(self._key(kata, evidence), verdict))})

    def _saved(self, kata: Kata) -> _Saved | None:
        with contextlib.suppress(ValueError):
            saved = from_json(_Saved, self._file.values.get(kata.id))
            return saved if saved.key.startswith(f"{self._settings.get(kata.id)} ") else None
        return None

    def _key(self, kata: Kata, evidence: object) -> str:
        return f"{self._settings.get(kata.id)} {digest_of(evidence)}"


class SavedVerdicts:
    """`seed` is the one asked for, else that of the run being resumed, else `fresh_seed`."""

    def __init__(self, out: Path, isolation: Isolation, seed: int | None, fresh_seed: int) -> None:
        self.folder = out / FOLDER
        self.run = JsonFile(self.folder / "run.json")
        saved = self.run.values.get("seed")
        self.seed: int = seed if seed is not None else saved if type(saved) is int else fresh_seed
        self.run.save(seed=self.seed)
        assignment, versions = isolation.assignment, map(_version, ("jaxcrimes", "jax", "numpy"))
        shared = [self.seed, assignment.timeout, bool(isolation.sandbox), *versions]
        self._settings = {k.id: digest_of([shared, kata_digest(k)]) for k in assignment.katas}

    def of(self, person: Person) -> StudentVerdicts:
        name = digest_of([person.name, person.id])[:24]
        return StudentVerdicts(self.folder / f"{name}.json", self._settings)

    def of_model_answers(self) -> StudentVerdicts:
        return StudentVerdicts(self.folder / "model-answers.json", self._settings)


def _version(package: str) -> str | None:
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None
