"""Each verdict is saved as it is reached, under a digest of everything that it depends on."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sys
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._results import digest_of, kata_digest
from jaxcrimes.course import Kata
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.records import Verdict, from_json, to_json

CACHE = ".resume"
_PACKAGE = Path(__file__).resolve().parent.parent


class VerdictCache:
    """Without `out` it keeps nothing. A damaged entry counts as absent, and costs only time."""

    def __init__(self, out: Path | None, isolation: Isolation) -> None:
        self._folder, assignment = out and out / CACHE / "verdicts", isolation.assignment
        shared = [float(assignment.timeout), bool(isolation.sandbox), out and _installation()]
        self._settings = {k.id: digest_of([shared, kata_digest(k)]) for k in assignment.katas}

    def has(self, kata: Kata, seed: int, files: str) -> bool:
        return bool((path := self._path(kata, seed, files)) and path.exists())

    def recall(self, kata: Kata, seed: int, files: str, answer: object) -> Verdict | None:
        """`files` stands for all that the answer could read, and `answer` for what was run."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if path := self._path(kata, seed, files):
                return from_json(Verdict, json.loads(path.read_bytes())[digest_of(answer)])
        return None

    def record(self, kata: Kata, seed: int, files: str, answer: object, verdict: Verdict) -> None:
        if path := self._path(kata, seed, files):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps({digest_of(answer): to_json(verdict)}).encode())

    def _path(self, kata: Kata, seed: int, files: str) -> Path | None:
        name = digest_of([self._settings[kata.id], seed, files])[:32]
        return self._folder and self._folder / f"{name}.json"


def _installation() -> list[object]:
    """The grader's own code, this Python, and the version of every package that is installed."""
    code = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        if "_bundled" not in path.relative_to(_PACKAGE).parts:
            code.update(path.read_bytes())
    folders = map(Path, filter(None, sys.path))
    packages = sorted({path.name for folder in folders for path in folder.glob("*.dist-info")})
    return [code.hexdigest(), sys.version, packages]
