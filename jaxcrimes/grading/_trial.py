"""Runs one submission past a throw-away worker and then a judge."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from jaxcrimes.grading._checks import checks_for, verdict_for
from jaxcrimes.grading._deaths import explain_death
from jaxcrimes.grading._evidence import Evidence, Problem, Ruling
from jaxcrimes.grading._submission import Submission
from jaxcrimes.processes import Child, ChildDied, GraderError, JobFailed
from jaxcrimes.records import Finding, Verdict, VerdictStatus, from_json, to_json

_WORKER, _JUDGE = "jaxcrimes.grading.worker", "jaxcrimes.grading.judge"
_WORKERS_CHECKS = frozenset({"load", "pure", "eager", "jit", "graph", "keys", "compile"})
_SPEC_SECONDS = 120
_LONGEST_COMPILED_AHEAD = 64_000


@dataclass
class Trial:
    submission: Submission
    seed: int
    timeout: float
    compilation_cache: str | None
    worker: Child
    new_worker: Callable[[], AbstractContextManager[Child]]
    # Marks the judge as running the learner's program, when it may have to be stopped.
    engaged: Callable[[Child], AbstractContextManager[Child]]
    judge: Child
    evidence: Evidence = dataclasses.field(default_factory=Evidence)

    def run(self) -> Verdict:
        kata = self.submission.kata
        checks = list(checks_for(kata))
        samples = self._samples()
        self.worker.wait_until_ready()
        deadline = time.monotonic() + self.timeout
        try:
            self._examine(samples)
        except ChildDied as death:
            return self._died(death, unproven=frozenset(checks[1:]))
        except (JobFailed, ValueError) as error:
            advice = "Look for code that alters Python or JAX itself, and take it out."
            message = f"The process that ran your code broke down ({error}). {advice}"
            return self._verdict("error", Problem("load", message))

        problems = [problem for problem in self.evidence.problems if problem.check in checks]
        problem = min(problems, key=lambda found: checks.index(found.check), default=None)
        reached = checks[: checks.index(problem.check)] if problem else checks
        if to_judge := [check for check in reached if check not in _WORKERS_CHECKS]:
            try:
                with self.engaged(self.judge):
                    problem = self._rule(to_judge, deadline) or problem
            except ChildDied as death:
                return self._died(death)
        if problem is None:
            return self._verdict("passed", None)
        return self._verdict("error" if problem.check == "load" else "failed", problem)

    def _samples(self) -> Any:
        try:
            return self.judge.run(f"{_JUDGE}:samples", _SPEC_SECONDS, **self._case_settings())
        except (JobFailed, ChildDied) as error:
            raise self._spec_fault(error) from None

    def _examine(self, samples: Any) -> None:
        rules = self.submission.kata.rules
        reply = self.worker.run(
            f"{_WORKER}:examine",
            self.timeout,
            # One learner waits for one verdict, so a core is idle. In a class none is.
            self._compile_ahead if self.compilation_cache else None,
            **self._answer(),
            crime=self.submission.kata.crime.slug,
            rules=to_json(rules),
            samples=samples,
        )
        self.evidence = from_json(Evidence, reply)
        # Tearing a process down takes a while, and the judge need not wait for it.
        threading.Thread(target=self.worker.stop).start()

    def _compile_ahead(self, progress: dict[str, Any]) -> None:
        program = progress.get("exported")
        # The judge may never be asked about it, and must not be left busy with a huge one.
        if isinstance(program, str) and len(program) <= _LONGEST_COMPILED_AHEAD:
            with contextlib.suppress(JobFailed):
                self.judge.run(f"{_JUDGE}:compile_ahead", self.timeout, serialized=program)

    def _rule(self, checks: list[str], deadline: float) -> Problem | None:
        try:
            reply = self.judge.run(
                f"{_JUDGE}:rule",
                deadline - time.monotonic(),
                **self._case_settings(),
                checks=checks,
                evidence=to_json(self.evidence),
            )
        except JobFailed as error:
            raise self._spec_fault(error) from None
        ruling = from_json(Ruling, reply)
        if ruling.problem and ruling.failing_input:
            finding = self._replay(ruling.failing_input, ruling.problem.check == "grad", deadline)
            return dataclasses.replace(ruling.problem, finding=finding)
        return ruling.problem

    def _replay(self, arguments: Any, differentiate: bool, deadline: float) -> Finding | None:
        """A silent crime that explains a wrong value. The verdict stands whatever happens here."""
        with self.new_worker() as worker:
            try:
                job, seconds = f"{_WORKER}:replay", deadline - time.monotonic()
                reply = worker.run(
                    job, seconds, **self._answer(), arguments=arguments, differentiate=differentiate
                )
                return from_json(Finding, reply) if reply else None
            except (ChildDied, JobFailed, ValueError):
                return None

    def _answer(self) -> dict[str, Any]:
        """All that a worker is told: no seed, and no path into the pack."""
        kata, file, source = self.submission.kata, self.submission.file, self.submission.source
        cache = self.compilation_cache
        return {"file": file, "source": source, "function": kata.function, "cache": cache}

    def _case_settings(self) -> dict[str, Any]:
        kata = self.submission.kata
        spec = str(kata.folder / "spec.py")
        return {"spec": spec, "kata": kata.id, "rules": to_json(kata.rules), "seed": self.seed}

    def _spec_fault(self, error: Exception) -> GraderError:
        kata = self.submission.kata
        return GraderError(
            f"Kata {kata.id} could not be judged, which is no fault of the answer: {error}.",
            f"Its author should look at {kata.folder / 'spec.py'}.",
        )

    def _died(self, death: ChildDied, unproven: frozenset[str] = frozenset()) -> Verdict:
        problem = explain_death(death, self.timeout, list(checks_for(self.submission.kata)))
        return self._verdict("timeout" if death.cause == "timeout" else "error", problem, unproven)

    def _verdict(
        self, status: VerdictStatus, problem: Problem | None, unproven: frozenset[str] = frozenset()
    ) -> Verdict:
        self.worker.stop()
        kata, file = self.submission.kata, self.submission.file
        details = {"notes": self.evidence.notes, "output": self.worker.output, "seed": self.seed}
        return verdict_for(kata, file, status, problem, unproven, **details)
