"""Grades students one after another, each in a sandbox of their own, before one warm judge."""

from __future__ import annotations

import dataclasses
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._results import Item, Result, grader_failure, kata_digest
from jaxcrimes.classroom._saved_verdicts import StudentVerdicts, digest_of
from jaxcrimes.classroom.intake import Answer, HandIn, Student, find_answer, unpack
from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.records import Verdict, from_json, to_json

_GRADINGS_FOR_A_JUDGE = 100
_LONGEST_TEXT, _LONGEST_LIST = 10_000, 50


class Stopped(Exception):
    """The grader was closed, so whatever it was grading has no verdict."""


class StudentGrader:
    """Use it from one thread, since a sandbox dies with its thread. Any thread may close it."""

    def __init__(
        self,
        isolation: Isolation,
        seed: int,
        folder_prefix: str = "jaxcrimes-",
        zip_encoding: str | None = None,
    ) -> None:
        self._isolation, self._assignment, self._seed = isolation, isolation.assignment, seed
        self._zip_encoding = zip_encoding
        self._digests = {kata.id: kata_digest(kata) for kata in self._assignment.katas}
        self._folder = Path(tempfile.mkdtemp(prefix=folder_prefix)).resolve()
        if isolation.worker_user is not None:
            os.chown(self._folder, isolation.worker_user, isolation.worker_user)
        self._lock = threading.Lock()
        self._grader: Grader | None = None
        self._gradings = 0
        self._closed = False

    def grade(
        self,
        student: Student,
        katas: Sequence[Kata],
        saved: StudentVerdicts,
        on_item: Callable[[Item], None],
    ) -> Result:
        """Whatever goes wrong costs at most this student's items."""
        try:
            hand_in, failure = self._unpack(student), ""
        except OSError as error:
            hand_in, failure = HandIn(), f"The files could not be unpacked: {_describe(error)}"
        items = []
        for kata in katas:
            item = Item(kata, "", None, failure) if failure else self._item(kata, hand_in, saved)
            items.append(
                dataclasses.replace(item, late=student.late, kata_digest=self._digests[kata.id])
            )
            on_item(items[-1])
        problems = list(hand_in.problems.values())
        if not problems and all(item.status == "missing" for item in items):
            problems.append(_nothing_found(hand_in))
        return Result(student.person, tuple(items), tuple(problems), tuple(student.doubts))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop_processes()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _unpack(self, student: Student) -> HandIn:
        # The last student's sandbox goes before the next student's files come.
        if grader := self._grader:
            grader.launcher.renew()
            if self._gradings >= _GRADINGS_FOR_A_JUDGE:
                grader.retire_judges()
                self._gradings = 0
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for path in self._folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return unpack(student.files, self._folder, self._zip_encoding)

    def _item(self, kata: Kata, hand_in: HandIn, saved: StudentVerdicts) -> Item:
        answer, failure, flags, digest = Answer(kata.file_name), "", [], ""
        try:
            answer = find_answer(kata, hand_in, self._assignment.course.katas)
            source = answer.code.source(kata.function) if answer.code else None
            flags, digest = [answer.ambiguity], digest_of(source)[:16]
            evidence = [answer.path, source, answer.unreadable, hand_in.digest]
            if (verdict := saved.recall(kata, evidence)) is None:
                file = str(self._folder / answer.path)
                verdict = self._verdict(Submission(kata, file, source, answer.unreadable))
                saved.record(kata, evidence, verdict)
            if cause := grader_failure(verdict):
                raise UserError(cause)
            flags += [answer.doubt_about_failing(kata)] if verdict.status == "failed" else []
            verdict = _annotated(verdict, kata, answer, flags)
        except Exception as error:  # Even a bug of ours must not stop the class, or score a zero.
            if self._closed:
                raise Stopped from None
            verdict, failure = None, _describe(error)
        flagged = tuple(filter(None, flags))
        return Item(kata, answer.path, verdict, failure, flagged, answer_digest=digest)

    def _verdict(self, submission: Submission) -> Verdict:
        try:
            verdict = self._open_grader().grade(submission, self._seed)
        except UserError:
            verdict = None
        if verdict is None or (grader_failure(verdict) and not _is_the_packs_fault(verdict)):
            # An earlier answer may have broken the server, so a fresh one gets a second try.
            self._stop_processes()
            verdict = self._open_grader().grade(submission, self._seed)
        if self._closed:
            raise Stopped
        self._gradings += submission.source is not None
        return from_json(Verdict, self._tidied(to_json(verdict)))

    def _open_grader(self) -> Grader:
        with self._lock:
            if self._closed:
                raise Stopped
            if self._grader is None:
                workers = Launcher(self._isolation.for_workers(self._folder))
                judges = Launcher(self._isolation.for_judges())
                self._grader, self._gradings = Grader(self._assignment.timeout, workers, judges), 0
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


def _is_the_packs_fault(verdict: Verdict) -> bool:
    return verdict.doubt is not None and verdict.doubt.kind == "pack"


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


def _nothing_found(hand_in: HandIn) -> str:
    files = [*(code.path for code in hand_in.code), *hand_in.others]
    if not files:
        return "Nothing was handed in."
    return f"No answer was found in {', '.join(files[:5])}{' or the rest' * (len(files) > 5)}."


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}."
