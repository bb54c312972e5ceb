"""What students' code, and the judge that runs their programs, may reach."""

from __future__ import annotations

import compileall
import contextlib
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.classroom._results import Assignment
from jaxcrimes.errors import UserError
from jaxcrimes.grading.processes import Confinement, NoSandbox, Sandbox, compile_imports


@dataclass(frozen=True)
class Isolation:
    """With no `sandbox`, `why_not` says why, and the users, if any, stand in for it."""

    assignment: Assignment
    private: tuple[Path, ...]
    sandbox: Sandbox | None
    why_not: str = ""
    how_to_get_one: str = ""
    worker_user: int | None = None
    judge_user: int | None = None
    spare_memory: int | None = None
    worker_cache: Path | None = None
    judge_cache: Path | None = None

    @classmethod
    def best(cls, assignment: Assignment, *private: Path) -> Isolation:
        compile_imports()
        # After a `git pull`, each student's sandbox would compile the changed modules again.
        data = re.compile(r"[\\/](_bundled|template)[\\/]")
        compileall.compile_dir(Path(__file__).parent.parent, rx=data, quiet=2)
        secrets = [*private, assignment.course.folder, Path(tempfile.gettempdir())]
        # The package itself holds answers: the built-in ones, and that of a new pack's kata.
        secrets += [bundled_folder("katas"), Path(__file__).parent.with_name("authoring")]
        with contextlib.suppress(RuntimeError):
            secrets.append(Path.home())
        try:
            return cls(assignment, tuple(secrets), Sandbox.find())
        except NoSandbox as reason:
            return cls(assignment, tuple(secrets), None, str(reason), reason.next_step)

    @classmethod
    def required(cls, assignment: Assignment, private: Sequence[Path], waived: bool) -> Isolation:
        """A sandbox, unless the instructor has `waived` it. UserError if there is none."""
        best = cls.best(assignment, *private)
        if waived:
            return replace(best, sandbox=None, why_not="`--no-sandbox` was given")
        if best.sandbox is None:
            raise UserError(
                f"There is no sandbox for students' code, because {best.why_not}. Nothing was run.",
                f"{best.how_to_get_one}\nOr add `--no-sandbox`, with which their code can use the "
                "network, read the answers, and change your files.",
            )
        return best

    def for_workers(self, folder: Path) -> Confinement:
        return self._confinement([folder], self.worker_user, self.worker_cache, fills_cache=False)

    def for_the_pack(self) -> Confinement:
        """For workers that run the instructor's own answers."""
        return self._confinement([], self.worker_user, self.worker_cache, fills_cache=True)

    def for_judges(self) -> Confinement:
        katas = {part for kata in self.assignment.katas for part in (*kata.earlier, kata)}
        files = sorted({path for kata in katas for path in kata.judge_files})
        return self._confinement(files, self.judge_user, self.judge_cache, fills_cache=True)

    def _confinement(
        self, files: list[Path], user: int | None, cache: Path | None, fills_cache: bool
    ) -> Confinement:
        caches = [cache] if cache else []
        readable, writable = (files, caches) if fills_cache else (files + caches, [])
        command = self.sandbox.command(readable, self.private, writable) if self.sandbox else ()
        return Confinement(command, user, self.spare_memory, cache, fills_cache)
