"""Writes the copy of a pack that students may have, or refreshes one in place."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import json
import re
import shutil
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxcrimes.authoring._extra_files import ExtraFiles, choose_extra_files
from jaxcrimes.course import RECORDING, STARTER_NOTEBOOK, Course, Kata, load_course, read_source
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.grading import RECORDED_COST, Grader, record_spec
from jaxcrimes.records import FORMAT, from_json, to_json

_MANIFEST, _BACKUPS = ".handout.json", ".backups"


@dataclass(frozen=True)
class Handout:
    """What `write_handout` did.

    Attributes:
        extras: What became of the files that not every kata has.
        postponed: For each check that runs only when the class is graded, the ids of its katas.
        replaced: The version that the folder held, if it held a handout.
        regraded: The ids of the katas that the earlier handout graded differently.
        backups: Copies of the replaced files that someone may have edited.
        taken_back: Files that the earlier handout had, and that must stay behind.
    """

    extras: ExtraFiles
    postponed: dict[str, list[str]]
    replaced: str | None
    regraded: list[str]
    backups: list[Path]
    taken_back: list[Path]


@dataclass(frozen=True)
class _Manifest:
    """The digest of each file that was handed out, by its path in the handout."""

    format: int
    files: dict[str, str]


def write_handout(course: Course, folder: Path) -> Handout:
    """`folder` is new, or a handout of the same pack, in which all other files are left alone."""
    course.require_oracles("make another handout")
    earlier = None if is_empty(folder) else _earlier_handout(course, folder)
    before = {kata.id: kata.fingerprint for kata in earlier.katas} if earlier else {}
    extras = choose_extra_files(course)
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as scratch:
        _draft(course, [*extras.drills, *extras.going], Path(scratch))
        postponed = _record(course, Path(scratch))
        taken_back, backups = _take_back(course, extras, folder)
        backups += _install(Path(scratch), folder)
    katas = load_course(folder).katas
    regraded = [k.id for k in katas if before.get(k.id, k.fingerprint) != k.fingerprint]
    replaced = earlier.version if earlier else None
    return Handout(extras, postponed, replaced, regraded, backups, taken_back)


def is_empty(folder: Path) -> bool:
    """A fresh clone counts as empty."""
    return not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))


def _earlier_handout(course: Course, folder: Path) -> Course:
    if (folder / "course.toml").is_file() and folder.resolve() != course.folder:
        earlier = load_course(folder)
        # An author's own pack must never be overwritten by its handout.
        has_answers = any(kata.solution is not None for kata in earlier.katas)
        if earlier.name == course.name and not has_answers:
            return earlier
    raise UserError(
        f"{folder} exists, and is not an empty folder or a handout of this pack.",
        "Give a new name.",
    )


def _draft(course: Course, extras: list[Path], draft: Path) -> None:
    settings = _settings(course.folder / "course.toml") | {"version": course.version}
    write_text(draft / "course.toml", _toml(settings))
    for kata in course.katas:
        _hand_out(kata, draft / kata.folder.name)
    for path in extras:
        (copy := draft / path.relative_to(course.folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _record(course: Course, draft: Path) -> dict[str, list[str]]:
    """Writes what stands in for each spec.py. Returns the katas of each check that it cannot."""
    postponed: dict[str, list[str]] = {}
    with Grader() as grader:
        for kata in course.katas:
            recorded, cost = record_spec(grader, kata)
            write_text(draft / kata.folder.name / RECORDING, recorded.recording.text)
            if cost:
                write_text(draft / kata.folder.name / RECORDED_COST, json.dumps(to_json(cost)))
            for key in recorded.postponed:
                postponed.setdefault(key, []).append(kata.id)
    return postponed


def _take_back(course: Course, extras: ExtraFiles, folder: Path) -> tuple[list[Path], list[Path]]:
    """Removes the handout's copies of files that stay behind. Returns them, and the backups made.

    A copy that differs may still be a secret, so its backup is kept with the pack.
    """
    given, removed, backups = _given(folder), [], []
    # The pack may have dropped a kata since, or renamed its folder.
    oracles = [course.folder / p.relative_to(folder) for p in folder.glob("*/spec.py")]
    for original in sorted({*extras.withheld, *oracles}):
        name = original.relative_to(course.folder)
        data, digest = (
            original.read_bytes() if original.exists() else None,
            given.get(name.as_posix()),
        )
        is_secret = original in oracles or original in extras.of_specs
        like = re.compile(rf"{re.escape(name.stem)}\.\d+{re.escape(name.suffix)}")
        copies = [
            path
            for path in filter(Path.is_file, (folder / _BACKUPS / name).parent.glob("*"))
            if (is_secret and like.fullmatch(path.name)) or path.read_bytes() == data
        ]
        if (path := folder / name).is_file():
            # A handout may have a README of its own, say. An early one kept no list of its files.
            is_of_a_kata = any(original.is_relative_to(kata.folder) for kata in course.katas)
            if digest or is_secret or (is_of_a_kata and (path.read_bytes() == data or not given)):
                copies.append(path)
        for copy in copies:
            if (own := copy.read_bytes()) != data and _digest(own) != digest:
                backups.append(_back_up(own, course.folder / _BACKUPS / name))
            _remove(copy)
        removed += copies
    return removed, backups


def _install(draft: Path, folder: Path) -> list[Path]:
    """Replaces or removes only files that a handout has, and returns the backups that it made."""
    files = {
        p.relative_to(draft).as_posix(): p.read_bytes() for p in draft.rglob("*") if p.is_file()
    }
    given = _given(folder)
    present = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    backups = []
    for name, path in sorted(present.items()):
        if not (path.exists() and (name in files or name in given)) or (
            data := path.read_bytes()
        ) == files.get(name):
            continue
        if _digest(data) != given.get(name):
            backups.append(_back_up(data, folder / _BACKUPS / name))
        if name not in files:
            _remove(path)
    manifest = _Manifest(FORMAT, {name: _digest(data) for name, data in sorted(files.items())})
    files[_MANIFEST] = json.dumps(to_json(manifest), indent=1).encode()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, data)
    return backups


def _given(folder: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError):
        return from_json(_Manifest, json.loads((folder / _MANIFEST).read_bytes())).files
    return {}


def _back_up(data: bytes, like: Path) -> Path:
    like.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(backup := unused_name(like.parent, like.stem, like.suffix), data)
    return backup


def _remove(path: Path) -> None:
    """With its compiled form, and the folders that it leaves empty."""
    compiled = (path.parent / "__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc")
    for file in [*compiled, path]:
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in file.parents:
                parent.rmdir()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hand_out(kata: Kata, folder: Path) -> None:
    settings = _settings(kata.folder / "kata.toml")
    page = f" {kata.topic.slug}" if kata.topic else ""
    settings["hints"] = list(kata.hints[:-1]) or [f"Read `jaxcrimes explain{page}`."]
    if kata.crime is None and not kata.hints[1:]:
        del settings["hints"]
    for part in settings.get("written", []):
        part.pop("rubric", None)
    for table, group in zip(settings.get("groups", []), kata.groups, strict=True):
        table["name"] = kata.public_name(group)
    write_text(folder / "kata.toml", _toml(settings))
    # What follows the brief is about the answer.
    write_text(folder / "lesson.md", kata.brief + "\n")
    shutil.copyfile(kata.folder / "buggy.py", folder / "buggy.py")
    if kata.file and not kata.earlier:
        write_text(script := folder.parent / "starters" / kata.file, kata.starter)
        if (notebook := kata.folder / STARTER_NOTEBOOK).exists():
            shutil.copyfile(notebook, script.with_suffix(".ipynb"))


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace")


def _settings(path: Path) -> dict[str, Any]:
    return tomllib.loads(read_source(path))


def _toml(settings: dict[str, Any]) -> str:
    """Written afresh, so that no comment of the author's goes with it."""
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    lines = [_toml_pair(key, value) for key, value in settings.items() if key not in tables]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(_toml_pair(key, value) for key, value in table.items())]
    return "\n".join(lines) + "\n"


def _toml_pair(key: str, value: Any) -> str:
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)
    return f"{name} = {toml_value(value)}"


def toml_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pair(*pair) for pair in value.items())}}}"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
