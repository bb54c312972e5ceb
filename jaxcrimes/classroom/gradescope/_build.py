"""Builds the zip that an instructor uploads to Gradescope."""

from __future__ import annotations

import contextlib
import io
import json
import re
import stat
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._model_answers import check_model_answers
from jaxcrimes.classroom._results import Assignment
from jaxcrimes.classroom.outputs import handout_name
from jaxcrimes.course import Kata
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.grading import RECORDED_COST, Grader
from jaxcrimes.records import FORMAT, Cost, to_json

SETTINGS, PACK = "autograder.json", "pack"
_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parent.parent
_SCRIPTS = ("setup.sh", "run_autograder")
# Students' code can read the package, so the parts that hold answers stay behind.
_NOT_CARRIED = {"_bundled", "authoring", "site"}
_PINNED = (
    *("jax", "jaxlib", "numpy", "scipy", "ml_dtypes", "opt_einsum", "flatbuffers"),
    *("psutil", "rich", "jinja2", "markupsafe", "filelock", "charset-normalizer", "platformdirs"),
)
# Gradescope shows nothing of a run that it has to stop.
_SECONDS_TO_FINISH = 30


@dataclass(frozen=True)
class Settings:
    """What the zip tells the program that runs there.

    Attributes:
        minutes, cpus: The time limit and the CPUs that the assignment has on Gradescope.
        weights: Of the checks, in place of the pack's.
        pack_folder, version: The name and the version that students know the pack by.
    """

    katas: tuple[str, ...]
    timeout: float
    minutes: float = 10
    cpus: float = 0.5
    weights: dict[str, float] | None = None
    pack_folder: str = ""
    version: str = ""
    format: int = FORMAT

    @classmethod
    def of(
        cls,
        assignment: Assignment,
        minutes: float = 10,
        cpus: float = 0.5,
        weights: dict[str, float] | None = None,
        handout: str | None = None,
    ) -> Settings:
        ids, course = tuple(kata.id for kata in assignment.katas), assignment.course
        pack = handout_name(course, handout), course.version
        return cls(ids, assignment.timeout, minutes, cpus, weights, *pack)

    @property
    def answer_seconds(self) -> float:
        """With half a CPU, the same work takes twice as long."""
        return self.timeout / min(self.cpus, 1)

    @property
    def run_seconds(self) -> float:
        return self.minutes * 60 - _SECONDS_TO_FINISH


def build_autograder(
    assignment: Assignment, out: Path, settings: Settings | None = None
) -> list[str]:
    """Returns warnings. It installs this Python and this JAX, so that verdicts agree with ours."""
    _refuse_to_overwrite(out)
    proven = [kata for kata in assignment.katas if kata.solution]
    models = check_model_answers(Isolation.best(assignment), proven, seed=0, jobs=2)
    # What a kata says that it needs is installed there, even if it is absent here.
    for kata in (k for k in proven if k.id in models.cannot_run and not k.requirements):
        advice = "If it needs a package, name that under `requirements` in the pack."
        raise UserError(models.cannot_run[kata.id], advice)
    with Grader() as grader:
        runnable = [kata for kata in assignment.katas if kata.id not in models.cannot_run]
        costs = [(kata, cost) for kata in runnable if (cost := grader.model_cost(kata))]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in dict(
            _contents(assignment, settings or Settings.of(assignment), costs)
        ).items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.compress_type = 3, zipfile.ZIP_DEFLATED
            info.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(info, data)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, buffer.getvalue())
    except OSError as error:
        cause = f"Cannot write {out}: {error.strerror or error}."
        raise UserError(cause, "Close it if it is open, and check the free space.") from None
    return models.warnings


def _refuse_to_overwrite(out: Path) -> None:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(out) as earlier:
        if SETTINGS in earlier.namelist():
            return
    if out.exists():
        raise UserError(f"{out} exists, and is not an autograder.", "Give `--out` a new name.")


def _contents(
    assignment: Assignment, settings: Settings, costs: list[tuple[Kata, Cost]]
) -> Iterator[tuple[str, str | bytes]]:
    for script in _SCRIPTS:
        # Reading as text undoes the line endings of a checkout on Windows.
        yield script, (_HERE / script).read_text(encoding="utf-8")
    yield "python-version", f"{sys.version_info.major}.{sys.version_info.minor}\n"
    yield "requirements.txt", "".join(f"{line}\n" for line in _requirements(assignment))
    yield SETTINGS, json.dumps(to_json(settings))
    course = assignment.course
    # Every kata goes, since one that is not set can still claim a file by its name.
    pack = [course.folder / "course.toml"]
    for kata in course.katas:
        pack += [kata.folder / name for name in ("kata.toml", "lesson.md", "buggy.py")]
        pack += kata.judge_files
    yield from _files(pack, course.folder, PACK)
    for kata, cost in costs:
        folder = kata.folder.relative_to(course.folder).as_posix()
        yield f"{PACK}/{folder}/{RECORDED_COST}", json.dumps(to_json(cost))
    parts = [path for path in sorted(_PACKAGE.iterdir()) if path.name not in _NOT_CARRIED]
    yield from _files(parts, _PACKAGE, "jaxcrimes")


def _requirements(assignment: Assignment) -> list[str]:
    """The pack's own as it words them, and the version that is installed here of each package."""
    lines = [line for kata in assignment.katas for line in kata.requirements]
    for name in [*_PINNED, *(re.split(r"[^\w.-]", line)[0] for line in lines)]:
        with contextlib.suppress(metadata.PackageNotFoundError):
            lines.append(f"{name}=={metadata.version(name).partition('+')[0]}")
    return list(dict.fromkeys(lines))


def _files(paths: list[Path], root: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.relative_to(root).parts:
                yield f"{prefix}/{file.relative_to(root).as_posix()}", file.read_bytes()
