"""Runs the site's examples and starters while it is built, so that no output is ever pasted."""

from __future__ import annotations

import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.processes import ChildDied, JobFailed
from jaxcrimes.records import Finding, Verdict, from_json

_EXAMPLE_SECONDS = 180
_SEED = 0


@dataclass(frozen=True)
class Outcome:
    output: str = ""
    exception: str | None = None
    message: str = ""
    findings: tuple[Finding, ...] = ()


class Examples:
    """Each request starts at once, and is remembered; its result is waited for when needed."""

    def __init__(self) -> None:
        self._grader = Grader(_EXAMPLE_SECONDS, one_author=True)
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        self._outcomes: dict[tuple[str, bool], Future[Outcome]] = {}

    def run(self, source: str, diagnose: bool = False) -> Future[Outcome]:
        key = source.strip() + "\n", diagnose
        if key not in self._outcomes:
            self._outcomes[key] = self._pool.submit(self._run, *key)
        return self._outcomes[key]

    def grade_starter(self, kata: Kata) -> Future[Verdict]:
        submission = Submission(kata, kata.file_name, kata.starter)
        return self._pool.submit(self._grader.grade, submission, _SEED)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._grader.__exit__()

    def _run(self, source: str, diagnose: bool) -> Outcome:
        job = "jaxcrimes.site._example_job:run_example"
        try:
            with self._grader.launcher.start() as child:
                reply = child.run(job, _EXAMPLE_SECONDS, source=source, diagnose=diagnose)
        except (ChildDied, JobFailed) as error:
            cause = f"An example did not finish ({error}):\n{source}"
            raise UserError(cause, "Build the site again when the machine is less busy.") from None
        # Readers should see `example.py`, not the scratch folder that it ran in.
        folder = json.dumps(reply["folder"] + os.sep)[1:-1]
        text = json.dumps(reply | {"output": child.output}).replace(folder, "")
        return from_json(Outcome, json.loads(text))
