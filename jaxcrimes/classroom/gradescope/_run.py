"""What `run_autograder` runs: grades `submission/`, and keeps `results/results.json` valid."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._results import Assignment, Item
from jaxcrimes.classroom._student_grader import StudentGrader, Work
from jaxcrimes.classroom._verdict_cache import VerdictCache
from jaxcrimes.classroom.gradescope._build import PACK, SETTINGS, Settings
from jaxcrimes.classroom.intake import (
    Answer,
    HandIn,
    OnDisk,
    find_answer,
    find_writing,
    problems_of,
)
from jaxcrimes.classroom.outputs import next_steps
from jaxcrimes.course import Kata, load_course
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.grading import rescore
from jaxcrimes.records import as_points, from_json
from jaxcrimes.render import printable, screen_text, verdict_view

# Bare ids need no accounts. They differ so that students' code cannot reach the judge.
_WORKER_USER, _JUDGE_USER = 61001, 61002
_DEFAULT_MEMORY_BYTES = 768 * 2**20
_OWN_MEMORY_BYTES = 330 * 2**20
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NOT_A_ZERO = "This is not a grade: submit again, and tell your instructor if it happens again."


class _OutOfTime(Exception):
    pass


def main(root: Path, is_self_test: bool) -> int:
    """The self-test grades a starter, so that a broken image fails while it is being built."""
    source = root / "source"
    settings = from_json(Settings, json.loads((source / SETTINGS).read_bytes()))
    course = load_course(source / PACK)
    katas = tuple(map(course.kata, settings.katas[: 1 if is_self_test else None]))
    assignment = Assignment(course, katas, settings.answer_seconds)
    with _isolated(assignment, root) as isolation:
        seed = random.SystemRandom().randrange(1_000_000)
        with contextlib.closing(StudentGrader(isolation, VerdictCache(None, isolation))) as grader:
            assignment = isolation.assignment
            if is_self_test:
                return _self_test(grader, assignment.katas[0], seed)
            results = _Results(root / "results" / "results.json", assignment, settings)
            work = Work("", [("", OnDisk((root / "submission").resolve()))], [seed])
            hand_in = grader.read(work)
            answers = [find_answer(k, hand_in, assignment.course.katas) for k in assignment.katas]
            with contextlib.suppress(_OutOfTime):
                for item in _items(grader, work, dict(zip(assignment.katas, answers, strict=True))):
                    results.add(item)
                results.write([*problems_of(hand_in, answers), *_written(assignment, hand_in)])
    return 0


def _items(grader: StudentGrader, work: Work, answers: dict[Kata, Answer]) -> Iterator[Item]:
    """Each as it is written, and only then with the model's earlier functions.

    With no sandbox, an answer could save those in a file, and print them in a later grading.
    """
    grader.sitting.as_written, again = True, []
    for kata, answer in answers.items():
        item = grader.grade(work, kata, answer)
        if kata.earlier and item.status != "passed" and not item.failure:
            again.append(kata)
        else:
            yield item
    grader.sitting.as_written = False
    yield from (grader.grade(work, kata, answers[kata]) for kata in again)


def _written(assignment: Assignment, hand_in: HandIn) -> Iterator[str]:
    """These are marked in Gradescope itself. A student learns in time that one was not found."""
    for kata, part in assignment.written:
        writing = find_writing(kata, part, hand_in, assignment.course.katas)
        found = [f"Your answer is in {printable(path)}." for path, _ in writing.answers]
        about = f"{part.title} (kata {kata.id}, out of {part.points:g})"
        said = " ".join(found or writing.notes[:1])
        yield f"{about} is marked by hand, and is not in this score. {said}"


def _self_test(grader: StudentGrader, kata: Kata, seed: int) -> int:
    starter = Work("", [(kata.file_name, OnDisk(kata.folder / "buggy.py"))], [seed])
    item = grader.grade(starter, kata, find_answer(kata, grader.read(starter), [kata]))
    print(f"The starter of kata {kata.id}: {item.status}. {item.failure}")
    return 0 if item.status == "failed" else 1


@contextlib.contextmanager
def _isolated(assignment: Assignment, root: Path) -> Iterator[Isolation]:
    isolation = Isolation.best(assignment, root / "source", root / "results")
    isolation = dataclasses.replace(isolation, spare_memory=_memory() - _OWN_MEMORY_BYTES)
    if isolation.sandbox:
        yield isolation
        return
    _require_that_others_can_run_python()
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as folder:
        course = load_course(Path(shutil.copytree(assignment.course.folder, Path(folder, PACK))))
        os.chown(folder, _JUDGE_USER, _JUDGE_USER)
        katas = tuple(course.kata(kata.id) for kata in assignment.katas)
        yield dataclasses.replace(
            isolation,
            assignment=Assignment(course, katas, assignment.timeout),
            worker_user=_WORKER_USER,
            judge_user=_JUDGE_USER,
        )


def _require_that_others_can_run_python() -> None:
    try:
        trial = [sys.executable, "-P", "-c", "import jaxcrimes.records"]
        subprocess.run(trial, user=_WORKER_USER, group=_WORKER_USER, extra_groups=[], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"Students' code cannot be run as an unprivileged user ({error}). Run this as root, "
            f"and make sure that every user can read {Path(sys.executable).resolve()}."
        )


def _memory() -> int:
    for path in map(Path, _MEMORY_LIMITS):
        with contextlib.suppress(OSError, ValueError):
            if _DEFAULT_MEMORY_BYTES < (limit := int(path.read_text())) < 2**40:
                return limit
    return _DEFAULT_MEMORY_BYTES


class _Results:
    """Written again after each kata, so that it holds what is known whenever the run ends."""

    def __init__(self, path: Path, assignment: Assignment, settings: Settings) -> None:
        self._path, self._assignment, self._settings = path, assignment, settings
        self._items: dict[str, Item] = {}
        self._started = time.monotonic()

    def add(self, item: Item) -> None:
        self._items[item.kata.id] = item
        if item.failure:
            # Only staff see this stream.
            print(f"Kata {item.kata.id}: {item.failure}", file=sys.stderr)
        self.write(())
        needed = time.monotonic() - self._started + self._assignment.timeout
        if needed > self._settings.run_seconds and len(self._items) < len(self._assignment.katas):
            print("Time ran out: raise the limit, and build with `--minutes`.", file=sys.stderr)
            raise _OutOfTime

    def write(self, problems: Sequence[str]) -> None:
        tests = [self._test(kata) for kata in self._assignment.katas]
        lines = [*problems]
        scores = [float(test["score"]) for test in tests if "score" in test]
        # A total would count a kata with no score as 0. Without one, Gradescope takes no mark.
        total = {"score": as_points(sum(scores))} if len(scores) == len(tests) else {}
        if not total:
            lines.insert(0, f"Some katas were NOT GRADED, so there is no total. {_NOT_A_ZERO}")
        document = total | {
            "execution_time": round(time.monotonic() - self._started),
            "output": "\n".join(lines),
            "output_format": "text",
            "visibility": "visible",
            "stdout_visibility": "hidden",
            "tests": tests,
        }
        write_atomically(self._path, json.dumps(document, indent=2).encode())

    def _test(self, kata: Kata) -> dict[str, str | float]:
        test: dict[str, str | float] = {
            "name": kata.heading,
            "number": kata.id,
            "max_score": kata.points,
        }
        test |= {"output_format": "text", "visibility": "visible", "status": "failed"}
        item = self._items.get(kata.id)
        if item is None or item.verdict is None or (item.failure and not item.lacks_something):
            why = "The grader failed." if item else "The run ended before it reached this kata."
            return test | {"output": f"NOT GRADED. {why} {_NOT_A_ZERO}"}
        graded = "" if item.status == "missing" else f"Graded: {printable(item.file)}\n\n"
        verdict = rescore(item.verdict, kata, self._settings.weights)
        verdict = dataclasses.replace(verdict, version=self._settings.version or verdict.version)
        lines = [graded + screen_text(verdict_view(verdict))]
        for step in next_steps(item, self._settings.pack_folder, self._settings.timeout):
            lines += ["", step.text, *[f"    {step.command}"] * bool(step.command)]
        if item.failure:
            return test | {"output": "\n".join(["NOT GRADED. This is not a grade.", *lines])}
        status = "passed" if verdict.passed else "failed"
        return test | {"score": verdict.score, "status": status, "output": "\n".join(lines)}


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), is_self_test="self-test" in sys.argv[2:]))
