"""Spreads a class over the cores, and hands each result on as it comes."""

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

import psutil

from jaxcrimes.classroom._compilations import sharing_compilations
from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._lane import Lane, Stopped
from jaxcrimes.classroom._ledger import Ledger
from jaxcrimes.classroom._results import Assignment, Result
from jaxcrimes.classroom.intake import Roster, Student, open_roster
from jaxcrimes.classroom.outputs import Outputs, Tally, refuse_to_overwrite
from jaxcrimes.errors import UsageError

_LANE_BYTES = 600 * 2**20
_WORTH_SHARING_COMPILATIONS = 5


def default_jobs() -> int:
    """One for each core that we may use, as far as the memory goes."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return max(min(cores, psutil.virtual_memory().available // _LANE_BYTES), 1)


@dataclass(frozen=True)
class Summary:
    tally: Tally
    recalled: int
    written: list[str]
    backups: list[Path]


@contextlib.contextmanager
def open_batch(
    path: Path, out: Path, assignment: Assignment, seed: int | None, fresh_seed: int
) -> Iterator[Batch]:
    if out.resolve() == path.resolve():
        raise UsageError(f"{out} holds the submissions.", "Give `--out` a folder of its own.")
    refuse_to_overwrite(out)
    earlier_outs = [ledger.parent for ledger in path.glob("*/.resume")] if path.is_dir() else []
    with open_roster(path, [out, *earlier_outs, assignment.course.folder]) as roster:
        isolation = Isolation.best(assignment, path, out)
        yield Batch(roster, isolation, Ledger(out, isolation, seed, fresh_seed), out)


class Batch:
    def __init__(self, roster: Roster, isolation: Isolation, ledger: Ledger, out: Path) -> None:
        self.roster, self.isolation, self.seed = roster, isolation, ledger.seed
        self._ledger, self._out = ledger, out
        self._lanes: dict[int, Lane] = {}
        self._lock = threading.Lock()
        self._stopped = False
        self._desks = f"jaxcrimes-{zlib.crc32(os.fsencode(out.resolve())):08x}-"
        self._own_desks = f"{self._desks}{os.getpid()}-"

    def run(self, jobs: int, on_item: Callable[[bool], None]) -> Summary:
        """`on_item` is told, from any thread, whether an item was recalled from an earlier run."""
        self._clear_abandoned_desks()
        with contextlib.ExitStack() as stack:
            new_students = [s for s in self.roster.students if self._ledger.page(s).is_blank]
            if len(new_students) >= _WORTH_SHARING_COMPILATIONS:
                sharing = sharing_compilations(self.isolation, self.seed, jobs, self._own_desks)
                self.isolation = stack.enter_context(sharing)
            return self._run(jobs, on_item)

    def _run(self, jobs: int, on_item: Callable[[bool], None]) -> Summary:
        students, recalled = self.roster.students, 0
        pool = ThreadPoolExecutor(jobs)
        try:
            with Outputs(self._out, self.roster, self.isolation, self._ledger) as outputs:
                graded = pool.map(lambda student: self._grade(student, on_item), students)
                for student, (result, count) in zip(students, graded, strict=True):
                    outputs.add(student, result)
                    recalled += count
                written = outputs.finish()
            return Summary(outputs.tally, recalled, written, outputs.backups)
        finally:
            self._stop()
            pool.shutdown(cancel_futures=True)
            # A lane that was unpacking when it was stopped has laid out more files since.
            self._stop()

    def _clear_abandoned_desks(self) -> None:
        """A run into this folder that was killed has left students' files behind."""
        for desk in Path(tempfile.gettempdir()).glob(f"{self._desks}*"):
            owner = desk.name.removeprefix(self._desks).partition("-")[0]
            if owner.isdecimal() and not psutil.pid_exists(int(owner)):
                with contextlib.suppress(OSError):
                    (desk / "workers").chmod(0o700)
                shutil.rmtree(desk, ignore_errors=True)

    def _grade(self, student: Student, on_item: Callable[[bool], None]) -> tuple[Result, int]:
        page, counted = self._ledger.page(student), 0

        def count(item: object) -> None:
            nonlocal counted
            on_item(page.recalled > counted)
            counted = page.recalled

        return self._lane().grade(student, page, count), page.recalled

    def _lane(self) -> Lane:
        with self._lock:
            if self._stopped:
                raise Stopped
            if (thread := threading.get_ident()) not in self._lanes:
                self._lanes[thread] = Lane(
                    self.isolation, self.seed, f"{self._desks}{os.getpid()}-"
                )
            return self._lanes[thread]

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
        for lane in self._lanes.values():
            lane.close()
