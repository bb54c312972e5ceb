"""Writes the copy of a pack that students may have, or refreshes one in place."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import shutil
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxcrimes.course import DRILLS_FOLDER, Course, Kata, load_course, read_source
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, from_json, to_json

_NEVER_HANDED_OUT = re.compile(r"(fixed|hidden)\b.*|attempts|__pycache__|\..*", re.IGNORECASE)
_KATA_FILES = {"kata.toml", "lesson.md", "buggy.py", "spec.py"}
_MANIFEST, _BACKUPS = ".handout.json", ".backups"


@dataclass(frozen=True)
class Handout:
    """What `write_handout` did.

    Attributes:
        left_out: Files that stayed behind, beyond the answers.
        replaced: The version that the folder held, if it held a handout.
        regraded: The ids of the katas that the earlier handout graded differently.
        backups: Copies of the replaced files that someone may have edited.
    """

    left_out: list[Path]
    replaced: str | None
    regraded: list[str]
    backups: list[Path]


@dataclass(frozen=True)
class _Manifest:
    """The digest of each file that was handed out, by its path in the handout."""

    format: int
    files: dict[str, str]


def make_handout(course: Course, folder: Path) -> list[Path]:
    """`write_handout`, returning only what was left out."""
    return write_handout(course, folder).left_out


def write_handout(course: Course, folder: Path) -> Handout:
    """`folder` is new, or a handout of the same pack, in which all other files are left alone."""
    earlier = None if is_empty(folder) else _earlier_handout(course, folder)
    before = {kata.id: kata.fingerprint for kata in earlier.katas} if earlier else {}
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as scratch:
        left_out = _draft(course, Path(scratch))
        backups = _install(Path(scratch), folder)
    katas = load_course(folder).katas
    regraded = [k.id for k in katas if before.get(k.id, k.fingerprint) != k.fingerprint]
    return Handout(left_out, earlier.version if earlier else None, regraded, backups)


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


def _draft(course: Course, draft: Path) -> list[Path]:
    """Only what is known to be needed goes. Returns what else was left out."""
    settings = _settings(course.folder / "course.toml") | {"version": course.version}
    write_text(draft / "course.toml", _toml(settings))
    if (drills := course.folder / DRILLS_FOLDER).is_dir():
        shutil.copytree(drills, draft / DRILLS_FOLDER, ignore=shutil.ignore_patterns("__pycache__"))
    others: set[Path] = set()
    for kata in course.katas:
        _hand_out(kata, draft / kata.folder.name)
        paths = {*kata.folder.iterdir(), *course.folder.glob("*.py")}
        paths = {
            p for p in paths if not (p.name in _KATA_FILES or _NEVER_HANDED_OUT.fullmatch(p.name))
        }
        others |= paths
        mentions = "\n".join([read_source(kata.folder / "spec.py"), kata.starter, kata.brief])
        while needed := {path for path in paths if _is_mentioned(path, mentions)}:
            paths -= needed
            for path in needed:
                if not (copy := draft / path.relative_to(course.folder)).exists():
                    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
                mentions += f"\n{read_source(path)}" if path.suffix == ".py" else ""
    return sorted(p for p in others if not (draft / p.relative_to(course.folder)).exists())


def _install(draft: Path, folder: Path) -> list[Path]:
    """Replaces or removes only files that a handout has, and returns the backups that it made."""
    files = {
        p.relative_to(draft).as_posix(): p.read_bytes() for p in draft.rglob("*") if p.is_file()
    }
    given: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        given = from_json(_Manifest, json.loads((folder / _MANIFEST).read_bytes())).files
    present = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    backups = []
    for name, path in sorted(present.items()):
        if not (name in files or name in given) or (data := path.read_bytes()) == files.get(name):
            continue
        if _digest(data) != given.get(name):
            (kept := (folder / _BACKUPS / name).parent).mkdir(parents=True, exist_ok=True)
            backups.append(unused_name(kept, path.stem, path.suffix))
            write_atomically(backups[-1], data)
        if name not in files:
            path.unlink()
            with contextlib.suppress(OSError):
                path.parent.rmdir()
    manifest = _Manifest(FORMAT, {name: _digest(data) for name, data in sorted(files.items())})
    files[_MANIFEST] = json.dumps(to_json(manifest), indent=1).encode()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, data)
    return backups


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hand_out(kata: Kata, folder: Path) -> None:
    settings = _settings(kata.folder / "kata.toml")
    page = "" if kata.is_capstone else f" {kata.crime.slug}"
    settings["hints"] = list(kata.hints[:-1]) or [f"Read `jaxcrimes explain{page}`."]
    write_text(folder / "kata.toml", _toml(settings))
    # What follows the brief is about the answer.
    write_text(folder / "lesson.md", kata.brief + "\n")
    for name in ("buggy.py", "spec.py"):
        shutil.copyfile(kata.folder / name, folder / name)


def _is_mentioned(path: Path, text: str) -> bool:
    name, module = re.escape(path.name), re.escape(path.stem)
    as_path = rf"""["'/(]{name}["'/)]"""
    as_import = rf"^\s*(from|import) {module}\b" if path.suffix == ".py" else as_path
    return bool(re.search(f"{as_path}|{as_import}", text, re.MULTILINE))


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
