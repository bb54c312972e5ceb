"""Most of a grading is compiling, and most of what is compiled is the same for every student."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading.processes import Launcher

# An entry is named by a hash of its program. In a folder that cannot be listed, a worker finds
# only the compiled form of a program that it already has.
_UNLISTABLE = 0o311


@contextlib.contextmanager
def sharing_compilations(
    isolation: Isolation, seed: int, jobs: int, prefix: str
) -> Iterator[Isolation]:
    """Only the pack's own code fills the workers' cache, so no student can poison another."""
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
        caches = Path(scratch, "workers").resolve(), Path(scratch, "judges").resolve()
        for cache in caches:
            cache.mkdir()
        sharing = dataclasses.replace(isolation, worker_cache=caches[0], judge_cache=caches[1])
        answers = [
            Submission(kata, kata.file_name, kata.solution or kata.starter)
            for kata in isolation.assignment.katas
        ]
        launchers = Launcher(sharing.for_the_pack()), Launcher(sharing.for_judges())
        grader = Grader(isolation.assignment.timeout, *launchers)
        # A failure here is met again, and reported, with the first student.
        with contextlib.suppress(UserError), ThreadPoolExecutor(jobs) as pool, grader:
            list(pool.map(lambda answer: grader.grade(answer, seed), answers))
        caches[0].chmod(_UNLISTABLE)
        yield sharing
