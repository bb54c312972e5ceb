"""One kata: its settings, its texts, and the files that decide its verdicts."""

from __future__ import annotations

import ast
import hashlib
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from jaxcrimes.course._case_groups import CaseGroup
from jaxcrimes.course._learner_file import read_source
from jaxcrimes.course._model_answers import without_answers
from jaxcrimes.course._recording import is_recorded, read_recording
from jaxcrimes.course._written import Written
from jaxcrimes.course.syntax import essence, top_level_names
from jaxcrimes.crimes import Crime

HIDDEN_CASES = "hidden.py"
MODEL_ANSWER, STARTER_NOTEBOOK = "model_answer.py", "buggy.ipynb"
STARTS = ("mistake", "contract", "port")
_NOT_FOR_THE_JUDGE = re.compile(
    r"kata\.toml|buggy\.(py|ipynb)|fixed.*|attempts.*|__pycache__|\..*|.*(\.md|~)", re.IGNORECASE
)
_NUMBER = r"0*(\d{1,3}[a-z]?)(?![a-z\d])"
_ID_AFTER_KATA = re.compile(rf"kata[\s_-]*(?:{_NUMBER}|(c\d{{1,3}})(?![a-z\d]))")
_ID_AT_THE_START = re.compile(rf"[\s_-]*{_NUMBER}")


def kata_id_in(file_name: str) -> str | None:
    """The id in a name such as `kata_03_loops.py`, `alice_kata3b.py` or `03.py`, if it has one."""
    name = file_name.lower()
    match = _ID_AFTER_KATA.search(name) or _ID_AT_THE_START.match(name)
    return next(filter(None, match.groups())) if match else None


def _is_installed(requirement: str) -> bool:
    from importlib import metadata  # It is slow to import, and few katas need it.

    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))


@dataclass(frozen=True)
class Rules:
    """The `[grading]` table of `kata.toml`. docs/kata-format.md describes each key."""

    transforms: tuple[str, ...]
    sizes: tuple[int, ...]
    rtol: float
    atol: float
    rounds: int
    fixed_graph: bool = False
    compiles_once: bool = False
    random: bool = False
    assertions: bool = False
    fixes: bool = False


@dataclass(frozen=True)
class Kata:
    """`version` is its pack's, and `requirements` and `weights` include what the pack sets.

    `check_options` holds each `[checks.KEY]` table as written; the check itself reads it.
    `pack_functions` are the functions of all the katas in its pack. Katas with the same `file` are
    the parts of one problem, and `earlier` holds the parts that come before this one.
    """

    id: str
    title: str
    crime: Crime | None
    function: str
    points: float
    hints: tuple[str, ...]
    rules: Rules
    folder: Path
    version: str = ""
    requirements: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    weights: Mapping[str, float] = field(default_factory=dict, hash=False)
    check_options: Mapping[str, Mapping[str, object]] = field(default_factory=dict, hash=False)
    starts_from: str = STARTS[0]
    other_crimes: tuple[str, ...] = ()
    pack_functions: tuple[str, ...] = ()
    written: tuple[Written, ...] = ()
    file: str = ""
    groups: tuple[CaseGroup, ...] = ()
    earlier: tuple[Kata, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_capstone(self) -> bool:
        """Its starter hides several crimes, and only a verdict may name one."""
        return self.id.startswith("c")

    @property
    def topic(self) -> Crime | None:
        """The crime that it is openly about, if any."""
        return None if self.is_capstone else self.crime

    @property
    def crime_slug(self) -> str | None:
        return self.crime.slug if self.crime else None

    def public_name(self, group: CaseGroup) -> str:
        """The name of a hidden group could tell what its cases are, so it gets a number."""
        hidden = [other for other in self.groups if other.is_hidden]
        return f"hidden cases {hidden.index(group) + 1}" if group.is_hidden else group.name

    @property
    def install_advice(self) -> str | None:
        """How to get the packages that it needs, if this Python lacks or cannot import one."""
        if absent := [line for line in self.requirements if not _is_installed(line)]:
            command = f"pip install {shlex.join(absent)}"
            return f"Kata {self.id} needs a package. Install it with `{command}`."
        for module in self.imports:
            from jaxcrimes.course._imports import import_error

            if error := import_error(module):
                command = f"pip install -U {shlex.join(self.requirements)}"
                return (
                    f"Kata {self.id} needs `{module}`. Its package is installed, but importing it "
                    f"fails with {error}. Try `{command}`. If the newest release does not support "
                    "this JAX yet, the kata needs an older JAX."
                )
        return None

    @property
    def heading(self) -> str:
        return f"Kata {self.id}: {self.title}"

    @property
    def file_name(self) -> str:
        """What the learner's copy is called."""
        return self.file or f"kata_{self.folder.name}.py"

    @property
    def brief(self) -> str:
        """The story and the contract, in Markdown."""
        return self._lesson_parts()[0]

    @property
    def afterword(self) -> str:
        """What to notice once it is solved. It may give the answer away."""
        return self._lesson_parts()[1]

    def _lesson_parts(self) -> tuple[str, str]:
        brief, _, afterword = read_source(self.folder / "lesson.md").partition("\n## Afterwards\n")
        return brief.strip(), afterword.strip()

    @property
    def is_recorded(self) -> bool:
        """Whether it is in a handout, which has recorded results in the place of `spec.py`."""
        return is_recorded(self.folder)

    @property
    def spec_names(self) -> set[str]:
        """What `spec.py` shows that it defines or imports. A grading runs it to find out."""
        if self.is_recorded:
            return {*read_recording(self.folder).functions}
        return top_level_names(read_source(self.folder / "spec.py"))

    @property
    def starter(self) -> str:
        return read_source(self.folder / "buggy.py")

    @property
    def solution(self) -> str | None:
        """The model answer, or None in a pack that is handed out without them."""
        path = self.folder / "fixed.py"
        return read_source(path) if path.exists() else None

    @property
    def judge_files(self) -> list[Path]:
        """What judging can read: its folder and the pack's scripts, less texts and answers."""
        scripts = [self.folder / "spec.py", self.folder / HIDDEN_CASES]
        return without_answers(self._own_files, {self.function, *self.pack_functions}, scripts)

    @property
    def _own_files(self) -> list[Path]:
        """`judge_files`, before a look at what the files and folders hold."""
        paths = [*self.folder.iterdir(), *self.folder.parent.glob("*.py")]
        return sorted(path for path in paths if not _NOT_FOR_THE_JUDGE.fullmatch(path.name))

    @property
    def fingerprint(self) -> str:
        """Changes with whatever decides a verdict or its score: not with a lesson or a hint."""
        return self.fingerprint_by(ast.dump)

    def fingerprint_by(self, dump: Callable[[ast.AST], str]) -> str:
        """`dump` spells the starter's syntax tree, which each Python does in its own way."""
        scoring = self.points, sorted(self.weights.items())
        starter = sorted(essence(self.starter, self.function, dump))
        options = dict(self.check_options)
        # With no limit, this table only says what a pass shows.
        if options.get("cost", {}).keys() <= {"size", "gradient"}:
            options.pop("cost", None)
        checks = self.function, self.crime_slug, self.rules, options
        digest = hashlib.sha256(ascii((self.id, checks, scoring, starter)).encode())
        for group in self.groups:
            digest.update(ascii(group).encode())
        for part in self.earlier:
            digest.update(
                replace(part, earlier=(), points=1, weights={}).fingerprint_by(dump).encode()
            )
        for top in self._own_files:
            for path in sorted([top, *top.rglob("*")]):
                if path.is_file() and path.suffix != ".pyc":
                    digest.update(ascii(path.relative_to(top.parent).parts).encode())
                    digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()
