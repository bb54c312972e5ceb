"""Grades students one after another, each in a sandbox of their own, before one warm judge."""

from __future__ import annotations

import dataclasses
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._ledger import Page
from jaxcrimes.classroom._results import Item, Result
from jaxcrimes.classroom.intake import Answer, HandIn, Student, find_answer, unpack
from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.records import Verdict, from_json, to_json

# A judge keeps some memory for each program that it compiles.
_GRADINGS_FOR_A_JUDGE = 100
_LONGEST_TEXT, _LONGEST_LIST = 10_000, 50


class Stopped(Exception):
    """The lane was closed, so whatever it was grading has no verdict."""


class Lane:
    """Use it from one thread, since a sandbox dies with its thread. Any thread may close it."""

    def __init__(self, isolation: Isolation, seed: int, desk_prefix: str = "jaxcrimes-") -> None:
        self._isolation, self._assignment, self._seed = isolation, isolation.assignment, seed
        self._desk = Path(tempfile.mkdtemp(prefix=desk_prefix)).resolve()
        if isolation.worker_user is not None:
            os.chown(self._desk, isolation.worker_user, isolation.worker_user)
        self._lock = threading.Lock()
        self._grader: Grader | None = None
        self._gradings = 0
        self._closed = False

    def grade(self, student: Student, page: Page, on_item: Callable[[Item], None]) -> Result:
        """Whatever goes wrong costs at most this student's items. `page` has earlier verdicts."""
        try:
            hand_in, failure = self._lay_out(student), ""
        except OSError as error:
            hand_in, failure = HandIn(), f"The files could not be unpacked: {_describe(error)}"
        items = []
        for kata in self._assignment.katas:
            item = Item(kata, "", None, failure) if failure else self._item(kata, hand_in, page)
            items.append(item)
            on_item(item)
        problems = list(hand_in.problems.values())
        if not problems and all(item.status == "missing" for item in items):
            problems.append(_nothing_found(hand_in))
        return Result(student.name, student.id, student.late, tuple(items), tuple(problems))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._dismiss()
        shutil.rmtree(self._desk, ignore_errors=True)

    def _lay_out(self, student: Student) -> HandIn:
        # The last student's sandbox goes before the next student's files come.
        if self._gradings >= _GRADINGS_FOR_A_JUDGE:
            self._dismiss()
        elif grader := self._grader:
            grader.launcher.renew()
        self._desk.mkdir(mode=0o700, exist_ok=True)
        for path in self._desk.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return unpack(student.files, self._desk)

    def _item(self, kata: Kata, hand_in: HandIn, page: Page) -> Item:
        answer = Answer(kata.file_name)
        try:
            answer = find_answer(kata, hand_in, self._assignment.course.katas)
            source = answer.code.source(kata.function) if answer.code else None
            evidence = [answer.path, source, answer.unreadable, hand_in.digest]
            if (verdict := page.recall(kata, evidence)) is None:
                file = str(self._desk / answer.path)
                verdict = self._verdict(Submission(kata, file, source, answer.unreadable))
                page.record(kata, evidence, verdict)
            if verdict.status == "failed" and (doubt := answer.doubt_about_failing(kata)):
                answer = dataclasses.replace(
                    answer, ambiguity=f"{answer.ambiguity} {doubt}".strip()
                )
        except Exception as error:  # Even a bug of ours must not stop the class, or score a zero.
            if self._closed:
                raise Stopped from None
            return Item(kata, answer.path, None, _describe(error), answer.ambiguity)
        return Item(kata, answer.path, _annotated(verdict, kata, answer), "", answer.ambiguity)

    def _verdict(self, submission: Submission) -> Verdict:
        try:
            verdict = self._open_grader().grade(submission, self._seed)
        except UserError:
            # An earlier answer may have broken the server, so a fresh one gets a second try.
            self._dismiss()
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
                workers = Launcher(self._isolation.for_workers(self._desk))
                judges = Launcher(self._isolation.for_judges())
                self._grader, self._gradings = Grader(self._assignment.timeout, workers, judges), 0
            return self._grader

    def _dismiss(self) -> None:
        with self._lock:
            grader, self._grader = self._grader, None
        if grader:
            grader.__exit__()

    def _tidied(self, value: Any) -> Any:
        """Paths become the student's own, and what a worker may have forged is cut to size."""
        if isinstance(value, str):
            text = value.replace(f"{self._desk}{os.sep}", "")[:_LONGEST_TEXT]
            return text.encode(errors="replace").decode()
        if isinstance(value, dict):
            return {key: self._tidied(part) for key, part in value.items()}
        if isinstance(value, tuple | list):
            return [self._tidied(part) for part in value[:_LONGEST_LIST]]
        return value


def _annotated(verdict: Verdict, kata: Kata, answer: Answer) -> Verdict:
    notes = [answer.ambiguity] if answer.ambiguity else []
    if answer.code:
        excerpt = verdict.failed_check and verdict.failed_check.excerpt
        finding = verdict.findings[0] if verdict.findings else None
        line = finding.line if finding else excerpt.line if excerpt else None
        notes += answer.code.notes(kata.function, line)
    elif verdict.status == "missing":
        notes.append(f"No file that was handed in defines `{kata.function}`.")
    return dataclasses.replace(verdict, notes=(*notes, *verdict.notes))


def _nothing_found(hand_in: HandIn) -> str:
    files = [*(code.path for code in hand_in.code), *hand_in.others]
    if not files:
        return "Nothing was handed in."
    return f"No answer was found in {', '.join(files[:5])}{' or the rest' * (len(files) > 5)}."


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}."
