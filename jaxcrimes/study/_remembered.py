"""Work that need not be repeated: the last verdict on each file, and the built site."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jaxcrimes._jax_compat.capabilities import SWITCH
from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course import Course, Workspace
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.records import FORMAT, Verdict, from_json, to_json

if TYPE_CHECKING:
    from jaxcrimes.grading import Submission

_PACKAGE = Path(__file__).parent.parent


def _stamps(folder: Path, pattern: str) -> list[tuple[str, int, int]]:
    files = (path for path in folder.rglob(pattern) if path.is_file() and path.suffix != ".pyc")
    return sorted((str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files)


@functools.cache
def installation() -> object:
    from importlib.metadata import version

    return version("jax"), version("jaxlib"), os.environ.get(SWITCH), _stamps(_PACKAGE, "*")


def _fingerprint(*parts: object) -> str:
    return hashlib.sha256(ascii((installation(), *parts)).encode()).hexdigest()[:32]


def site_folder(workspace: Workspace, course: Course) -> Path:
    """Its name changes with everything that the site is built from."""
    absent = [kata.install_advice for kata in course.katas]
    name = _fingerprint(_stamps(course.folder, "*"), _stamps(bundled_folder("docs"), "*"), absent)
    return workspace.state_folder / "cache" / f"site-{name}"


@dataclass(frozen=True)
class _Stored:
    format: int
    fingerprint: str
    verdict: Verdict


class RememberedVerdicts:
    """A convenience for the learner, who could edit it. Grading with a seed never reads it."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.state_folder / "cache"

    def recall(self, submission: Submission) -> Verdict | None:
        if (stored := self._read(submission)) is None:
            return None
        is_current = stored.format == FORMAT and stored.fingerprint == _of(submission)
        return stored.verdict if is_current else None

    def last_seed(self, submission: Submission) -> int | None:
        stored = self._read(submission)
        return stored.verdict.seed if stored else None

    def _read(self, submission: Submission) -> _Stored | None:
        try:
            return from_json(_Stored, json.loads(self._path(submission).read_bytes()))
        except (OSError, ValueError, RecursionError):
            return None

    def keep(self, submission: Submission, verdict: Verdict) -> None:
        # An error, a timeout or a skipped statement may be the machine's doing, and not the file's.
        is_lasting = verdict.status in ("passed", "failed") and not (verdict.notes or verdict.doubt)
        with contextlib.suppress(OSError):
            self._path(submission).unlink(missing_ok=True)
            # With no fingerprint it is never recalled, and only its seed is of use.
            may_be_recalled = is_lasting and not _may_import_a_sibling(submission)
            stored = _Stored(FORMAT, _of(submission) if may_be_recalled else "", verdict)
            self._folder.mkdir(exist_ok=True)
            write_atomically(self._path(submission), json.dumps(to_json(stored)).encode())

    def _path(self, submission: Submission) -> Path:
        return self._folder / f"verdict-{submission.kata.id}.json"


def _of(submission: Submission) -> str:
    kata = submission.kata
    return _fingerprint(submission.file, submission.source, kata.fingerprint, kata.version)


def _may_import_a_sibling(submission: Submission) -> bool:
    imports = re.findall(
        r"^.*\b(?:import|run_line_magic)\b.*$", submission.source or "", re.MULTILINE
    )
    names = set(re.findall(r"\w+", " ".join(imports)))
    beside = (path.stem for path in Path(submission.file).parent.iterdir())
    is_relative = any(re.match(r"\s*from\s+\.", line) for line in imports)
    return is_relative or "run_line_magic" in names or not names.isdisjoint(beside)
