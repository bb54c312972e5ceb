"""Writes a solution's katas into a pack, or brings them up to date."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jaxcrimes.authoring._handout import toml_value
from jaxcrimes.authoring.solution._kata_files import kata_files, title_of
from jaxcrimes.authoring.solution._merging import merged
from jaxcrimes.authoring.solution._questions import slug
from jaxcrimes.authoring.solution._solution import Solution, read_solution
from jaxcrimes.course import Course, Kata, load_course, read_source
from jaxcrimes.course.code import MAX_NOTEBOOK_BYTES
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.course.syntax import broken_line
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.records import FORMAT, from_json, to_json

_RECORD, _BACKUPS = ".added.json", ".backups"
_NOT_PART_OF_A_NAME = {"solution", "solutions", "sol", "soln", "solved", "answers", "master"}
_KATAS = re.compile(r"(?m)^[ \t]*katas\s*=\s*\[(?:[^\]#]|#.*)*+\]")


@dataclass
class _Record:
    """What earlier runs did, by paths from the pack.

    Attributes:
        last_id: No id is used twice, since marks are stored under it.
        names: The name of the problem that each solution file made.
        files: Each as it was generated, which tells what has been edited by hand since.
    """

    format: int = FORMAT
    last_id: int = 0
    names: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Added:
    """`backups` hold what was written by hand and could not stay, and katas that are gone."""

    course: Course
    katas: tuple[Kata, ...]
    is_new: bool
    backups: list[Path]
    solution: Solution


def add_problem(pack: Path, source: Path, name: str | None = None) -> Added:
    """Nothing is written if reading the solution finds a mistake."""
    if pack.exists() and not pack.is_dir():
        raise UsageError(f"{pack} is not a folder.", "Give the pack's folder, then your solution.")
    solution, pack = read_solution(source), pack.resolve()
    katas = load_course(pack).katas if (pack / "course.toml").exists() else ()
    record, origin = _read_record(pack), Path(os.path.relpath(source.resolve(), pack)).as_posix()
    name = _checked(name) if name else record.names.get(origin) or _name(source, solution, katas)
    old = {kata.function: kata for kata in katas if kata.file == f"{name}.py"}
    if any(kata.solution is None for kata in old.values()) and not record.files:
        raise UserError(f"{pack} is a handout.", "Give your own pack, which has the answers.")
    _keep_names_of_written_parts(solution, old.values())
    taken = [record.last_id, *(int(re.sub(r"\D", "", kata.id)) for kata in katas)]
    numbers = itertools.count(max(taken) + 1)
    ids, folders = [], []
    for function in solution.functions.values():
        kata = old.get(function.name)
        ids.append(kata.id if kata else str(next(numbers)))
        folders.append(kata.folder.name if kata else f"{ids[-1]:0>2}_{function.name}")
    generated = zip(folders, kata_files(solution, name, ids), strict=True)
    files = {f"{folder}/{file}": text for folder, own in generated for file, text in own.items()}

    before = [kata.folder.name for kata in old.values()]
    backups = []
    for path in sorted({*files, *(p for p in record.files if p.partition("/")[0] in folders)}):
        backups += _update(pack, path, record.files.pop(path, None), files.get(path))
    _list_katas(pack, before, folders, title_of(solution.lines))
    for gone in (folder for folder in before if folder not in folders):
        (pack / _BACKUPS).mkdir(exist_ok=True)
        backups.append((pack / gone).rename(unused_name(pack / _BACKUPS, gone, "")))
        record.files = {p: t for p, t in record.files.items() if not p.startswith(f"{gone}/")}
    record.last_id, record.names[origin] = next(numbers) - 1, name
    record.files |= files
    _write(pack / _RECORD, json.dumps(to_json(record), indent=1))
    course = load_course(pack)
    own = tuple(course.kata(id) for id in ids)
    return Added(course, own, not old, backups, solution)


def _read_record(pack: Path) -> _Record:
    """Without one, every file that differs is backed up."""
    with contextlib.suppress(OSError, ValueError):
        return from_json(_Record, json.loads((pack / _RECORD).read_bytes()))
    return _Record()


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name := re.sub(r"\.(py|ipynb)$", "", name)):
        raise UsageError(f"`{name}` cannot name a file.", "Use letters, digits, `_` and `-`.")
    return name


def _name(source: Path, solution: Solution, katas: Sequence[Kata]) -> str:
    """For a file that is new to the pack. UserError unless it is clear which problem it is."""
    words = re.findall(r"[^\W_]+", source.stem.lower())
    name = "_".join(word for word in words if word not in _NOT_PART_OF_A_NAME)
    name = name or slug(title_of(solution.lines)) or "homework"
    # Running a file with a module's name would hide that module.
    name = f"hw_{name}" if name in {"jax", "numpy", "scipy", *sys.stdlib_module_names} else name
    functions = {function.name for function in solution.functions.values()}
    sharing = [kata for kata in katas if kata.file and kata.function in functions]
    is_taken = any(kata.file == f"{name}.py" for kata in katas)
    if any(kata.file == f"{name}.py" for kata in sharing) or not (sharing or is_taken):
        return name
    other = sharing[0].file.removesuffix(".py") if sharing else name
    has = f", which grades a `{sharing[0].function}` too" if sharing else ""
    advice = f"To replace it, add `--name {other}`. To keep both, give `--name` a new name."
    raise UserError(f"The pack has a problem called `{other}`{has}.", advice)


def _keep_names_of_written_parts(solution: Solution, katas: Iterable[Kata]) -> None:
    """Students' files have the old names, so a part keeps its name when its title is reworded."""
    old = [part.name for kata in katas for part in kata.written]
    new = [question.name for question in solution.questions]
    renamed = [question for question in solution.questions if question.name not in old]
    if len(old) == len(new):
        for question, name in zip(renamed, (n for n in old if n not in new), strict=False):
            question.name = name


def _update(pack: Path, name: str, earlier: str | None, new: str | None) -> list[Path]:
    """Returns the backup, if it had to make one."""
    path, is_whole = pack / name, True
    present = read_source(path, MAX_NOTEBOOK_BYTES) if path.exists() else None
    if present is not None and present not in (earlier, new):
        is_whole = False
        # A notebook is not merged, since its author may have tried the solution in it.
        if earlier and new and path.suffix != ".ipynb":
            text, has_all = merged(earlier, present, new, hand_first=path.suffix == ".toml")
            if _is_valid(text, path.suffix):
                new, is_whole = text, has_all
    backups = []
    if not is_whole:
        (folder := (pack / _BACKUPS / name).parent).mkdir(parents=True, exist_ok=True)
        backups.append(path.rename(unused_name(folder, path.stem, path.suffix)))
    if new is None:
        path.unlink(missing_ok=True)
    elif new != present or backups:
        _write(path, new)
    return backups


def _is_valid(text: str, suffix: str) -> bool:
    try:
        tomllib.loads(text if suffix == ".toml" else "")
    except ValueError:
        return False
    return suffix != ".py" or broken_line(text) is None


def _list_katas(pack: Path, before: list[str], now: list[str], title: str) -> None:
    """Changes only the list in course.toml. Comments inside it move to just above it."""
    path, name = pack / "course.toml", pack.name.strip() or "pack"
    header = f"format = {FORMAT}\nname = {toml_value(name)}\ntitle = {toml_value(title or name)}\n"
    text = read_source(path) if path.exists() else f"{header}katas = []\n"
    listed = tomllib.loads(text)["katas"]
    at = min(map(listed.index, before), default=len(listed))
    order = [*listed[:at], *now, *(folder for folder in listed[at:] if folder not in before)]
    if order != listed:
        line = f"katas = {toml_value(order)}"
        _write(path, _KATAS.sub(lambda m: "\n".join([*re.findall("#.*", m[0]), line]), text, 1))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="replace"))
