"""Grades submissions one after another, each in a sandbox of its own, before one warm judge."""

from __future__ import annotations

import dataclasses
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._results import Item, answer_digest, kata_digest, why_unjudged
from jaxcrimes.classroom._verdict_cache import VerdictCache
from jaxcrimes.classroom.intake import Answer, HandIn, Node, unpack
from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Sitting, Submission
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.records import Verdict, from_json, to_json

_GRADINGS_FOR_A_JUDGE = 100
_LONGEST_TEXT, _LONGEST_LIST = 10_000, 50


class Stopped(Exception):
    """The grader was closed, so whatever it was grading has no verdict."""


@dataclasses.dataclass(frozen=True)
class Work:
    """One submission's files, a `key` that changes with them, and the seeds to judge them by."""

    key: str
    files: list[tuple[str, Node]]
    seeds: Sequence[int]
    zip_encoding: str | None = None


class StudentGrader:
    """Use it from one thread, since a sandbox dies with its thread. Any thread may close it.

    Attributes:
        alone_on: The ids of the katas on which reaching a limit is the answer's own doing, since
            nothing else is running. Only there is such a verdict saved.
        gradings: How many answers it has run, as against recalled.
        sitting: The gradings of the submission that was read last.
        has_unsure_limit: Set when an answer to any other kata reaches a limit.
    """

    def __init__(
        self, isolation: Isolation, cache: VerdictCache, folder_prefix: str = "jaxcrimes-"
    ) -> None:
        self._isolation, self._assignment, self._cache = isolation, isolation.assignment, cache
        self._digests = {kata.id: kata_digest(kata) for kata in self._assignment.katas}
        self._folder = Path(tempfile.mkdtemp(prefix=folder_prefix)).resolve()
        if isolation.worker_user is not None:
            os.chown(self._folder, isolation.worker_user, isolation.worker_user)
        self._lock = threading.Lock()
        self._grader: Grader | None = None
        self._laid_out: Work | None = None
        self.sitting = Sitting()
        self._closed = False
        self.alone_on: Sequence[str] = ()
        self.gradings = self._gradings_at_new_judges = 0
        self.has_unsure_limit = False

    def read(self, work: Work) -> HandIn:
        """Unpacks it in place of the last. OSError means that this machine is at fault."""
        # The last student's sandbox goes before the next student's files come.
        if grader := self._grader:
            grader.launcher.renew()
            if self.gradings - self._gradings_at_new_judges >= _GRADINGS_FOR_A_JUDGE:
                grader.retire_judges()
                self._gradings_at_new_judges = self.gradings
        self._laid_out, self.sitting = None, Sitting()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for path in self._folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        hand_in = unpack(
            work.files, self._folder, work.zip_encoding, bool(self._assignment.written)
        )
        self._laid_out = work
        return hand_in

    def grade(self, work: Work, kata: Kata, answer: Answer) -> Item:
        """Its worst verdict over the seeds. Whatever goes wrong costs only this item its score."""
        flags = [answer.ambiguity]
        try:
            verdicts = [self._verdict(work, kata, answer, work.seeds[0])]
            if verdicts[0].status in ("passed", "failed") and not verdicts[0].doubt:
                verdicts += [self._verdict(work, kata, answer, seed) for seed in work.seeds[1:]]
            worst = min(verdicts, key=_merit)
            flags += [answer.doubt_about_failing(kata)] * (worst.status == "failed")
            verdict, failure = _annotated(worst, kata, answer, flags), why_unjudged(worst)
        except Exception as error:  # Even a bug of ours must not stop the class, or score a zero.
            if self._closed:
                raise Stopped from None
            verdict, failure = None, describe(error)
        reasons, digest = tuple(filter(None, flags)), answer_digest(answer.source(kata))
        return Item(
            kata,
            answer.path,
            verdict,
            failure,
            reasons,
            self._digests[kata.id],
            answer_digest=digest,
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop_processes()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _verdict(self, work: Work, kata: Kata, answer: Answer, seed: int) -> Verdict:
        source = answer.source(kata)
        key = kata, seed, work.key, (answer.path, source, answer.unreadable, work.zip_encoding)
        if verdict := self._cache.recall(*key):
            return verdict
        if self._laid_out is not work:
            self.read(work)
        file = str(self._folder / answer.path)
        verdict = self._run(Submission(kata, file, source, answer.unreadable), seed)
        is_limit = verdict.doubt is not None and verdict.doubt.is_limit
        self.has_unsure_limit |= is_limit and kata.id not in self.alone_on
        if verdict.doubt is None or (is_limit and kata.id in self.alone_on):
            self._cache.record(*key, verdict)
        return verdict

    def _run(self, submission: Submission, seed: int) -> Verdict:
        try:
            verdict = self._open_grader().grade(submission, seed, self.sitting)
        except UserError:
            verdict = None
        if verdict is None or _may_be_the_servers_fault(verdict):
            # An earlier answer may have broken the server, so a fresh one gets a second try.
            self._stop_processes()
            verdict = self._open_grader().grade(submission, seed, self.sitting)
        if self._closed:
            raise Stopped
        self.gradings += 1
        return from_json(Verdict, self._tidied(to_json(verdict)))

    def _open_grader(self) -> Grader:
        with self._lock:
            if self._closed:
                raise Stopped
            if self._grader is None:
                workers = Launcher(self._isolation.for_workers(self._folder))
                judges = Launcher(self._isolation.for_judges())
                self._grader = Grader(self._assignment.timeout, workers, judges)
            return self._grader

    def _stop_processes(self) -> None:
        with self._lock:
            grader, self._grader = self._grader, None
        if grader:
            grader.__exit__()

    def _tidied(self, value: object) -> object:
        """Paths become the student's own, and what a worker may have forged is cut to size."""
        if isinstance(value, str):
            text = value.replace(f"{self._folder}{os.sep}", "")[:_LONGEST_TEXT]
            return text.encode(errors="replace").decode()
        if isinstance(value, dict):
            return {key: self._tidied(part) for key, part in value.items()}
        if isinstance(value, tuple | list):
            return [self._tidied(part) for part in value[:_LONGEST_LIST]]
        return value


def _merit(verdict: Verdict) -> tuple[float, int]:
    earned = sum(group.points for group in verdict.groups if group.status == "passed")
    return earned, sum(check.status == "passed" for check in verdict.checks)


def _may_be_the_servers_fault(verdict: Verdict) -> bool:
    doubt, check = verdict.doubt, verdict.failed_check
    return bool(doubt and doubt.kind != "pack" and check and check.key == "grader")


def _annotated(verdict: Verdict, kata: Kata, answer: Answer, flags: list[str]) -> Verdict:
    notes = list(filter(None, flags))
    if answer.code:
        excerpt = verdict.failed_check and verdict.failed_check.excerpt
        finding = verdict.findings[0] if verdict.findings else None
        line = finding.line if finding else excerpt.line if excerpt else None
        notes += answer.code.notes(kata.function, line)
    elif verdict.status == "missing":
        notes.append(f"No file that was handed in defines `{kata.function}`.")
    return dataclasses.replace(verdict, notes=(*notes, *verdict.notes), version=kata.version)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}."
