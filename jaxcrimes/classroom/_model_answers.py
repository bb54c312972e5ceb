"""Grades the model answers before a class: to prove the pack, and to compile what all will need."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.records import Verdict

# An entry is named by a hash of its program. In a folder that cannot be listed, a worker finds
# only the compiled form of a program that it already has.
_UNLISTABLE = 0o311


@contextlib.contextmanager
def compilation_caches(isolation: Isolation, prefix: str) -> Iterator[Isolation]:
    """Only the pack's own code fills the workers' cache, so no student can poison another."""
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
        caches = Path(scratch, "workers").resolve(), Path(scratch, "judges").resolve()
        for cache in caches:
            cache.mkdir()
        caches[0].chmod(_UNLISTABLE)
        yield dataclasses.replace(isolation, worker_cache=caches[0], judge_cache=caches[1])


def grade_model_answers(
    isolation: Isolation, katas: Sequence[Kata], seed: int, jobs: int
) -> list[Verdict]:
    """A kata that has none gets its starter graded, which compiles much the same."""
    if not katas:
        return []
    launchers = Launcher(isolation.for_the_pack()), Launcher(isolation.for_judges())
    grader = Grader(isolation.assignment.timeout, *launchers)
    answers = [Submission(kata, kata.file_name, kata.solution or kata.starter) for kata in katas]
    with ThreadPoolExecutor(jobs) as pool, grader:
        return list(pool.map(lambda answer: grader.grade(answer, seed), answers))


def refuse_failures(failures: Sequence[tuple[Kata, Verdict]]) -> None:
    """Against a model answer that fails, a right answer would get 0."""
    if not failures:
        return
    lines = [f"\n  Kata {kata.id} (seed {v.seed}): {_cause(v)}" for kata, v in failures]
    raise UserError(
        f"A model answer fails here, so right answers would get 0.{''.join(lines)}",
        f"Nothing was graded. Run `jaxcrimes author check` on {failures[0][0].folder.parent}, "
        "or leave the kata out with `--katas`.",
    )


def _cause(verdict: Verdict) -> str:
    check = verdict.failed_check
    cause = verdict.doubt.reason if verdict.doubt else check.message if check else verdict.status
    return cause.partition("\n")[0]
