"""Runs a class: records what was given, grades what has no verdict yet, and writes the results."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import filelock
import psutil

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._history import HistoryGrader
from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._model_answers import ModelCheck, check_model_answers, compilation_caches
from jaxcrimes.classroom._plan import Plan, Request
from jaxcrimes.classroom._results import Result
from jaxcrimes.classroom._student_grader import Stopped, StudentGrader
from jaxcrimes.classroom._verdict_cache import CACHE, VerdictCache
from jaxcrimes.classroom.ledger import History, set_aside, write_ledger
from jaxcrimes.classroom.outputs import (
    Outputs,
    Tally,
    changes,
    is_our_folder,
    refuse_to_overwrite,
    sheet_notices,
    without_overwriting,
    zip_notices,
)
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
    """`changes` is None unless there were earlier results. `kept` is where those now are."""

    tally: Tally
    recalled: int
    written: list[str]
    backups: list[Path]
    kept: Path | None = None
    changes: list[str] | None = None
    notices: tuple[str, ...] = ()
    to_fill_in: Sequence[str] = ()


@contextlib.contextmanager
def open_batch(request: Request) -> Iterator[Batch]:
    """All that was given is in the ledger before any answer is run."""
    out, path = request.out, request.path
    if path and out.resolve() == path.resolve():
        raise UsageError(f"{out} holds the submissions.", "Give `--out` a folder of its own.")
    refuse_to_overwrite(out)
    with contextlib.ExitStack() as stack:
        # A run that is refused makes no folder, so a new one is locked only after the planning.
        if is_old := is_our_folder(out):
            stack.enter_context(_sole_use_of(out))
        plan = Plan(request, stack)
        private = [out, *filter(None, [path, request.marks, request.roster])]
        isolation = Isolation.required(plan.assignment, private, request.no_sandbox)
        if not is_old:
            stack.enter_context(_sole_use_of(out))
        plan.store.save()
        if request.start_again and (copy := set_aside(out)):
            plan.warnings.append(f"The ledger that this run replaces is now {copy}.")
        write_ledger(out, plan.ledger)
        yield Batch(plan, isolation)


def _sole_use_of(out: Path) -> contextlib.AbstractContextManager[object]:
    (out / CACHE).mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(out / CACHE / "lock").acquire(timeout=0)
    except filelock.Timeout:
        advice = "Wait until it ends, or give `--out` another folder."
        raise UserError(f"{out} is busy: another run is grading into it.", advice) from None


@dataclass(frozen=True)
class _Graded:
    result: Result
    recalled: int
    has_unsure_limit: bool


class Batch:
    def __init__(self, plan: Plan, isolation: Isolation) -> None:
        self.plan, self.isolation = plan, isolation
        self._ledger, self._out = plan.ledger, plan.request.out
        self._cache = VerdictCache(self._out, isolation)
        self._graders: dict[int, StudentGrader] = {}
        self._lock = threading.Lock()
        self._stopped = False
        self._scratch = f"jaxcrimes-{zlib.crc32(os.fsencode(self._out.resolve())):08x}-"
        self._own_scratch = f"{self._scratch}{os.getpid()}-"

    @property
    def answer_count(self) -> int:
        return len(self._ledger.students) * len(self.plan.assignment.katas)

    def run(self, jobs: int, on_item: Callable[[bool], None]) -> Summary:
        """`on_item` is told, from any thread, whether an item was recalled from an earlier run."""
        ledger, assignment = self._ledger, self.plan.assignment
        self._clear_abandoned_scratch()
        with compilation_caches(self.isolation, self._own_scratch) as self.isolation:
            models = self._check_model_answers(jobs)
            graded = self._grade_all(ledger.students, jobs, on_item, alone_on=())
            # A timeout may be the doing of the answers that ran beside it.
            again = [index for index, each in enumerate(graded) if each.has_unsure_limit]
            fair = [kata.id for kata in assignment.katas if kata.id not in models.too_slow]
            retried = self._grade_all([ledger.students[i] for i in again], 1, lambda _: None, fair)
            for index, each in zip(again, retried, strict=True):
                graded[index] = replace(graded[index], result=each.result)
        results = [models.applied_to(each.result) for each in graded]
        ledger.policy = Gradebook.of(assignment, ledger.policy, results).with_answers_noted()
        write_ledger(self._out, ledger)
        book = without_overwriting(Gradebook.of(assignment, ledger.policy, results), self._out)
        changed = changes(self._out, book.results)
        outputs = Outputs(self._out, book, ledger, self.isolation)
        written = outputs.write()
        return Summary(
            outputs.tally,
            sum(each.recalled for each in graded),
            written,
            outputs.backups,
            outputs.kept,
            changed,
            (*models.warnings, *book.notices, *sheet_notices(book), *zip_notices(book)),
            outputs.to_fill_in,
        )

    def _check_model_answers(self, jobs: int) -> ModelCheck:
        """Each is graded once, unless many students could use what it compiles."""
        seed, cache = self._ledger.settings.seed, self._cache
        latest = [history.arrivals[-1].files for history in self._ledger.students]
        katas = [
            kata
            for kata in self.plan.assignment.katas
            if sum(not cache.has(kata, seed, files) for files in latest if files)
            >= _WORTH_SHARING_COMPILATIONS
            or (kata.solution and not cache.recall(kata, seed, "model", kata.solution))
        ]
        check = check_model_answers(self.isolation, katas, seed, jobs)
        for kata, verdict in check.passed:
            cache.record(kata, seed, "model", kata.solution, verdict)
        return check

    def _grade_all(
        self,
        students: Sequence[History],
        jobs: int,
        on_item: Callable[[bool], None],
        alone_on: Sequence[str],
    ) -> list[_Graded]:
        pool, self._graders, self._stopped = ThreadPoolExecutor(jobs), {}, False
        try:
            return list(pool.map(lambda each: self._grade(each, on_item, alone_on), students))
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

    def _grade(
        self, history: History, on_item: Callable[[bool], None], alone_on: Sequence[str]
    ) -> _Graded:
        grader = self._grader()
        grader.alone_on, grader.has_unsure_limit = alone_on, False
        gradings, recalled = grader.gradings, 0

        def count() -> None:
            nonlocal gradings, recalled
            on_item(is_recalled := grader.gradings == gradings)
            gradings, recalled = grader.gradings, recalled + is_recalled

        reader = HistoryGrader(self.plan.assignment, self._ledger, self.plan.store, grader)
        result = reader.result(history, count)
        return _Graded(result, recalled, grader.has_unsure_limit)

    def _grader(self) -> StudentGrader:
        with self._lock:
            if self._stopped:
                raise Stopped
            if (thread := threading.get_ident()) not in self._graders:
                grader = StudentGrader(self.isolation, self._cache, self._own_scratch)
                self._graders[thread] = grader
            return self._graders[thread]

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
        for grader in self._graders.values():
            grader.close()
