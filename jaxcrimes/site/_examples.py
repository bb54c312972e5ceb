"""Runs the site's examples and starters while it is built, so that no output is ever pasted."""

from __future__ import annotations

import importlib.metadata
import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from jaxcrimes.course import Kata
from jaxcrimes.errors import INSTALL_TESTED_JAX
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.processes import ChildDied, JobFailed
from jaxcrimes.profile_records import Profile
from jaxcrimes.records import Finding, Verdict, from_json
from jaxcrimes.site import _markdown as md
from jaxcrimes.trace_records import Trace

_EXAMPLE_SECONDS = 180
_SEED = 0
# An example may use these, although jaxcrimes does not depend on them.
_OPTIONAL_PACKAGES = ("flax", "optax", "equinox", "chex")


@dataclass(frozen=True)
class Outcome:
    output: str = ""
    exception: str | None = None
    message: str = ""
    findings: tuple[Finding, ...] = ()
    unfinished: str = ""
    missing_module: str = ""
    trace: Trace | None = None
    profile: Profile | None = None

    @property
    def note_on_absent_package(self) -> str:
        """What stands in place of its output if it needs an optional package; or else ""."""
        if self.missing_module not in _OPTIONAL_PACKAGES:
            return ""
        body = (
            "That package is not installed, or does not load with this JAX. Run "
            f"`pip install -U {self.missing_module}`, and build the site again."
        )
        title = f"{{admonition}} This example was not run: it needs {self.missing_module}"
        return md.fence(title, body, **{"class": "note needs-package"})

    def problem(self, expected: str | None = None) -> str:
        """How it went wrong, given the exception that it should raise; or "" if it did not."""
        if self.unfinished or self.exception == expected:
            return self.unfinished
        instead = f", not {expected}" if expected else ""
        first_line = self.message.strip().partition("\n")[0]
        return f"It raised {self.exception or 'nothing'}{instead}. {first_line}".strip()


class Examples:
    """Each request starts at once, and is remembered; its result is waited for when needed."""

    def __init__(self) -> None:
        self._grader = Grader(_EXAMPLE_SECONDS, one_author=True)
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        self._outcomes: dict[tuple[object, ...], Future[Outcome]] = {}
        self.failures: list[str] = []
        self.timed_out = False

    def run(
        self, source: str, diagnose: bool = False, trace: bool = False, attempt: int = 0
    ) -> Future[Outcome]:
        return self._start("run_example", source, attempt, diagnose=diagnose, trace=trace)

    def profile(self, source: str, attempt: int = 0) -> Future[Outcome]:
        return self._start("profile_example", source, attempt)

    def grade_starter(self, kata: Kata) -> Future[Verdict]:
        return self._pool.submit(self._grade, Submission(kata, kata.file_name, kata.starter))

    def note_failure(self, page: str, problem: str) -> str:
        """Count a failure, and return the note that stands in place of the example's output."""
        self.failures.append(f"{page}: {problem}")
        title = f"This example did not run as it should on JAX {importlib.metadata.version('jax')}"
        advice = f"`{INSTALL_TESTED_JAX}` installs a JAX that this site was tested with."
        body = md.join(md.plain(problem), advice)
        return md.fence(f"{{admonition}} {title}", body, **{"class": "warning not-run"})

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._grader.__exit__()

    def _grade(self, submission: Submission) -> Verdict:
        verdict = self._grader.grade(submission, _SEED)
        self.timed_out |= verdict.status == "timeout"
        return verdict

    def _start(self, job: str, source: str, attempt: int, **options: bool) -> Future[Outcome]:
        source = source.strip() + "\n"
        if (key := (job, source, attempt, *options.values())) not in self._outcomes:
            self._outcomes[key] = self._pool.submit(self._run, job, source=source, **options)
        return self._outcomes[key]

    def _run(self, job: str, **arguments: Any) -> Outcome:
        try:
            with self._grader.launcher.start() as child:
                reply = child.run(
                    f"{__package__}._example_job:{job}", _EXAMPLE_SECONDS, **arguments
                )
        except (ChildDied, JobFailed) as error:
            self.timed_out |= isinstance(error, ChildDied) and error.cause == "timeout"
            last_line = str(error).strip().rpartition("\n")[2]
            return Outcome(unfinished=f"It did not finish ({last_line}).")
        # Readers should see `example.py`, not the scratch folder that it ran in.
        folder = json.dumps(reply["folder"] + os.sep)[1:-1]
        text = json.dumps(reply | {"output": child.output}).replace(folder, "")
        return from_json(Outcome, json.loads(text))
