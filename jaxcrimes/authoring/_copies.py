"""Writes packs: a new one from the template, and the copy of one that students may have."""

from __future__ import annotations

import contextlib
import json
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jaxcrimes.course import Course, Kata, load_course, read_source
from jaxcrimes.errors import UserError

_TEMPLATE = Path(__file__).with_name("template")
_NEVER_HANDED_OUT = re.compile(r"fixed\b.*|attempts|__pycache__|\..*", re.IGNORECASE)
_KATA_FILES = {"kata.toml", "lesson.md", "buggy.py", "spec.py"}


def start_pack(folder: Path) -> Course:
    with _new_folder(folder) as draft:
        for path in _TEMPLATE.rglob("*.*"):
            if "__pycache__" not in (relative := path.relative_to(_TEMPLATE)).parts:
                _write(draft / relative, read_source(path))
        settings = draft / "course.toml"
        name = _toml_value(folder.resolve().name.strip() or "pack")
        _write(settings, read_source(settings).replace('"my-pack"', name))
    return load_course(folder)


def make_handout(course: Course, folder: Path) -> list[Path]:
    """Only what is known to be needed goes. Returns what else was left out, beyond the answers."""
    left_out = []
    with _new_folder(folder) as draft:
        _write(draft / "course.toml", _toml(_settings(course.folder / "course.toml")))
        for kata in course.katas:
            _hand_out(kata, draft / kata.folder.name)
            mentions = read_source(kata.folder / "spec.py") + kata.starter + kata.brief
            for path in [*kata.folder.iterdir(), *course.folder.glob("*.py")]:
                if path.name in _KATA_FILES or _NEVER_HANDED_OUT.fullmatch(path.name):
                    continue
                if not _is_mentioned(path, mentions):
                    left_out.append(path)
                elif not (copy := draft / path.relative_to(course.folder)).exists():
                    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
    return sorted({p for p in left_out if not (folder / p.relative_to(course.folder)).exists()})


def _hand_out(kata: Kata, folder: Path) -> None:
    settings = _settings(kata.folder / "kata.toml")
    settings["hints"] = list(kata.hints[:-1]) or [f"Read `jaxcrimes explain {kata.crime.slug}`."]
    _write(folder / "kata.toml", _toml(settings))
    # What follows the brief is about the answer.
    _write(folder / "lesson.md", kata.brief + "\n")
    for name in ("buggy.py", "spec.py"):
        shutil.copyfile(kata.folder / name, folder / name)


def _is_mentioned(path: Path, text: str) -> bool:
    name, module = re.escape(path.name), re.escape(path.stem)
    as_path = rf"""["'/(]{name}["'/)]"""
    as_import = rf"^\s*(from|import) {module}\b" if path.suffix == ".py" else as_path
    return bool(re.search(f"{as_path}|{as_import}", text, re.MULTILINE))


@contextlib.contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """Yields a draft, which is copied in only if it is finished. A fresh clone counts as empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UserError(f"{folder} exists, and is not an empty folder.", "Give a new name.")
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as scratch:
        (draft := Path(scratch, "pack")).mkdir()
        yield draft
        shutil.copytree(draft, folder, dirs_exist_ok=True)


def _write(path: Path, text: str) -> None:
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
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml_value(key)
    return f"{name} = {_toml_value(value)}"


def _toml_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pair(*pair) for pair in value.items())}}}"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
