"""Grades the model answers before a class: to prove the pack, and to compile what all will need."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._results import Item, Result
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


@dataclasses.dataclass
class ModelCheck:
    """By kata id, `cannot_run` and `too_slow` say why the model answer did not pass here."""

    passed: list[tuple[Kata, Verdict]] = dataclasses.field(default_factory=list)
    cannot_run: dict[str, str] = dataclasses.field(default_factory=dict)
    too_slow: dict[str, str] = dataclasses.field(default_factory=dict)
    warnings: list[str] = dataclasses.field(default_factory=list)

    def applied_to(self, result: Result) -> Result:
        """Where the model answer cannot run, a failure says nothing about a student's."""
        return dataclasses.replace(result, items=tuple(map(self._applied_to, result.items)))

    def _applied_to(self, item: Item) -> Item:
        why = self.too_slow.get(item.kata.id) if item.status == "timeout" else None
        if (why := why or self.cannot_run.get(item.kata.id)) is None:
            return item
        is_known = item.status in ("passed", "missing")
        return item if is_known else dataclasses.replace(item, verdict=None, failure=why)


def check_model_answers(
    isolation: Isolation, katas: Sequence[Kata], seed: int, jobs: int
) -> ModelCheck:
    """UserError if one is wrong, since right answers would then get 0."""
    check, wrong = ModelCheck(), []
    for kata, verdict in _graded(isolation, katas, seed, jobs):
        if kata.solution is None:
            continue
        if verdict.passed:
            check.passed.append((kata, verdict))
        elif verdict.status == "timeout":
            cause = f"Kata {kata.id}'s model answer timed out. Raise `--timeout`."
            check.too_slow[kata.id] = cause
            check.warnings.append(cause)
        elif verdict.doubt:
            cause = f"The model answer to kata {kata.id} cannot be graded. {verdict.doubt.reason}"
            check.cannot_run[kata.id] = cause
            check.warnings.append(cause)
        else:
            message = verdict.failed_check.message if verdict.failed_check else verdict.status
            wrong.append(f"\n  Kata {kata.id} (seed {seed}): " + message.partition("\n")[0])
    if wrong:
        raise UserError(
            f"A model answer fails here, so right answers would get 0.{''.join(wrong)}",
            f"Run `jaxcrimes author check` on {isolation.assignment.course.folder}, or leave the "
            "kata out with `--katas`.",
        )
    if none := ", ".join(kata.id for kata in isolation.assignment.katas if kata.solution is None):
        check.warnings.append(f"Kata {none} has no model answer to check. Is this the handout?")
    return check


def _graded(
    isolation: Isolation, katas: Sequence[Kata], seed: int, jobs: int
) -> list[tuple[Kata, Verdict]]:
    """A kata that has no model answer gets its starter graded, which compiles much the same."""
    if not katas:
        return []
    launchers = Launcher(isolation.for_the_pack()), Launcher(isolation.for_judges())
    grader = Grader(isolation.assignment.timeout, *launchers)
    answers = [Submission(kata, kata.file_name, kata.solution or kata.starter) for kata in katas]
    with ThreadPoolExecutor(jobs) as pool, grader:
        verdicts = list(pool.map(lambda answer: grader.grade(answer, seed), answers))
        # A timeout may be the doing of the answers that ran beside it.
        return [
            (answer.kata, grader.grade(answer, seed) if verdict.status == "timeout" else verdict)
            for answer, verdict in zip(answers, verdicts, strict=True)
        ]
