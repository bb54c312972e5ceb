"""Runs a class: checks the pack, spreads the students over the cores, and writes the results."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import filelock
import psutil

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._merging import changes
from jaxcrimes.classroom._model_answers import ModelCheck, check_model_answers, compilation_caches
from jaxcrimes.classroom._plan import Options, Plan
from jaxcrimes.classroom._results import Assignment, Item, Result
from jaxcrimes.classroom._saved_verdicts import FOLDER, SavedVerdicts
from jaxcrimes.classroom._student_grader import Stopped, StudentGrader
from jaxcrimes.classroom.outputs import Outputs, Tally, refuse_to_overwrite, sheet_notices
from jaxcrimes.errors import UsageError, UserError

_JOB_BYTES = 600 * 2**20
_WORTH_SHARING_COMPILATIONS = 5


def default_jobs() -> int:
    """One for each core that we may use, as far as the memory goes."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return max(min(cores, psutil.virtual_memory().available // _JOB_BYTES), 1)


@dataclass(frozen=True)
class Summary:
    """`changes` is None unless earlier results were updated. `kept` is where those now are."""

    tally: Tally
    recalled: int
    written: list[str]
    backups: list[Path]
    kept: Path | None = None
    changes: list[str] | None = None
    notices: tuple[str, ...] = ()


@contextlib.contextmanager
def open_batch(
    path: Path,
    out: Path,
    assignment: Assignment,
    seed: int | None,
    fresh_seed: int,
    options: Options | None = None,
) -> Iterator[Batch]:
    if out.resolve() == path.resolve():
        raise UsageError(f"{out} holds the submissions.", "Give `--out` a folder of its own.")
    refuse_to_overwrite(out)
    with contextlib.ExitStack() as stack:
        # A run that is refused makes no folder, so a new one is locked only after the planning.
        if is_old := (out / FOLDER).is_dir():
            stack.enter_context(_sole_use_of(out))
        plan = Plan(path, out, assignment, options or Options(), stack)
        if not is_old:
            stack.enter_context(_sole_use_of(out))
        isolation = Isolation.best(plan.assignment, path, out)
        fresh_seed = plan.earlier.seed if plan.earlier else fresh_seed
        yield Batch(plan, isolation, SavedVerdicts(out, isolation, seed, fresh_seed), out)


def _sole_use_of(out: Path) -> contextlib.AbstractContextManager[object]:
    (out / FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(out / FOLDER / "lock").acquire(timeout=0)
    except filelock.Timeout:
        advice = "Wait until it ends, or give `--out` another folder."
        raise UserError(f"{out} is busy: another run is grading into it.", advice) from None


class Batch:
    def __init__(self, plan: Plan, isolation: Isolation, saved: SavedVerdicts, out: Path) -> None:
        self.plan, self.roster, self.isolation = plan, plan.download, isolation
        self.seed, self._saved, self._out = saved.seed, saved, out
        self._graders: dict[int, StudentGrader] = {}
        self._lock = threading.Lock()
        self._stopped = False
        self._scratch = f"jaxcrimes-{zlib.crc32(os.fsencode(out.resolve())):08x}-"
        self._own_scratch = f"{self._scratch}{os.getpid()}-"

    @property
    def answer_count(self) -> int:
        return sum(len(self.plan.katas_for(index)) for index in range(len(self.roster.students)))

    def run(self, jobs: int, on_item: Callable[[bool], None]) -> Summary:
        """`on_item` is told, from any thread, whether an item was recalled from an earlier run."""
        self._clear_abandoned_scratch()
        with compilation_caches(self.isolation, self._own_scratch) as self.isolation:
            models = self._check_model_answers(jobs)
            graded = self._grade_all(jobs, on_item)
        book, earlier = (
            self.plan.gradebook([models.applied_to(result) for result, _ in graded]),
            self.plan.earlier,
        )
        outputs = Outputs(self._out, book, self.roster.left_out, self.isolation, self._saved)
        written = outputs.write()
        is_update = self.plan.options.update
        return Summary(
            outputs.tally,
            sum(recalled for _, recalled in graded),
            written,
            outputs.backups,
            outputs.kept,
            list(changes(earlier.scores, book.results)) if earlier and is_update else None,
            (*models.warnings, *book.notices, *sheet_notices(book)),
        )

    def _check_model_answers(self, jobs: int) -> ModelCheck:
        """Each is graded once, unless many students could use what it compiles."""
        models = self._saved.of_model_answers()
        saved = (self._saved.of(student.person) for student in self.roster.students)
        to_grade = sum(not verdicts.are_current(self.plan.katas) for verdicts in saved)
        katas = [
            kata
            for kata in self.plan.assignment.katas
            if (to_grade >= _WORTH_SHARING_COMPILATIONS and kata in self.plan.katas)
            or (kata.solution and not models.recall(kata, kata.solution))
        ]
        check = check_model_answers(self.isolation, katas, self.seed, jobs)
        for kata, verdict in check.passed:
            models.record(kata, kata.solution, verdict)
        return check

    def _grade_all(self, jobs: int, on_item: Callable[[bool], None]) -> list[tuple[Result, int]]:
        pool = ThreadPoolExecutor(jobs)
        try:
            indices = range(len(self.roster.students))
            return list(pool.map(lambda index: self._grade(index, on_item), indices))
        finally:
            self._stop()
            pool.shutdown(cancel_futures=True)
            # A grader that was unpacking when it was stopped has laid out more files since.
            self._stop()

    def _clear_abandoned_scratch(self) -> None:
        """A run into this folder that was killed has left students' files behind."""
        for folder in Path(tempfile.gettempdir()).glob(f"{self._scratch}*"):
            owner = folder.name.removeprefix(self._scratch).partition("-")[0]
            if owner.isdecimal() and not psutil.pid_exists(int(owner)):
                with contextlib.suppress(OSError):
                    (folder / "workers").chmod(0o700)
                shutil.rmtree(folder, ignore_errors=True)

    def _grade(self, index: int, on_item: Callable[[bool], None]) -> tuple[Result, int]:
        """The result, and how many of its verdicts were recalled."""
        student = self.roster.students[index]
        saved, counted = self._saved.of(student.person), 0

        def count(item: Item) -> None:
            nonlocal counted
            on_item(saved.recalled > counted)
            counted = saved.recalled

        result = self._grader().grade(student, self.plan.katas_for(index), saved, count)
        return result, saved.recalled

    def _grader(self) -> StudentGrader:
        with self._lock:
            if self._stopped:
                raise Stopped
            if (thread := threading.get_ident()) not in self._graders:
                self._graders[thread] = StudentGrader(
                    self.isolation, self.seed, self._own_scratch, self.plan.options.zip_encoding
                )
            return self._graders[thread]

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
        for grader in self._graders.values():
            grader.close()
