"""One grading: a throw-away worker examines the answer, and a judge tests what it exported."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from jaxcrimes.course import CaseGroup
from jaxcrimes.grading._costs import remembered_cost
from jaxcrimes.grading._doubts import Doubted, our_fault, pack_fault
from jaxcrimes.grading._messages import (
    AnswerFile,
    Done,
    Evidence,
    ExamineRequest,
    Judgement,
    JudgeRequest,
    Problem,
    Recorded,
    ReplayRequest,
    Samples,
    SpecRequest,
    ask,
)
from jaxcrimes.grading._process_failures import depends_on_the_machine, explain_death
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading._verdicts import verdict_for
from jaxcrimes.grading.checks import CheckSettings, as_options, checks_for, devices_for
from jaxcrimes.processes import Child, ChildDied, JobFailed
from jaxcrimes.records import Cost, Doubt, Verdict, VerdictStatus

_SPEC_SECONDS, _RECORDING_SECONDS = 120, 600
_LONGEST_COMPILED_AHEAD = 64_000


@dataclass
class Grading:
    """`run` raises `Doubted` if the pack or jaxcrimes fails."""

    submission: Submission
    checks: Sequence[CheckSettings]
    seed: int
    timeout: float
    compilation_cache: str | None
    compiles_ahead: bool
    worker: Child
    new_worker: Callable[[], AbstractContextManager[Child]]
    judge: Child
    # Marks the judge as running the learner's program, when it may have to be stopped.
    engaged: Callable[[Child], AbstractContextManager[Child]]
    # Whether the worker may go on to the model answer, which a student's process must never see.
    may_see_the_model: bool = False
    _winding_up: threading.Thread | None = None
    _evidence: Evidence = dataclasses.field(default_factory=Evidence)
    _answer_has_run: bool = False
    _postponed: dict[str, str] = dataclasses.field(default_factory=dict)
    # The key of the check that each group failed, or "", where they may differ.
    _by_group: dict[str, str] = dataclasses.field(default_factory=dict)
    _request: ExamineRequest | None = None
    _on_failure: Callable[[], object] = dataclasses.field(default=lambda: None)
    # What the verdict rests on, once there is one.
    problem: Problem | None = None

    def run(self, on_failure: Callable[[], object] = lambda: None) -> Verdict:
        """`on_failure` is called, maybe more than once, as soon as the answer is known to fail."""
        self._on_failure = on_failure
        samples = self.samples()
        self.checks = checks_for(self.submission.kata, samples.spec_functions)
        keys = [check.key for check in self.checks]
        if self.compiles_ahead and "invariants" in keys:
            with contextlib.suppress(ChildDied):
                ask(
                    self.judge,
                    "judging:compile_invariants",
                    self._spec(),
                    Done,
                    _SPEC_SECONDS,
                )
        self.worker.wait_until_ready()
        deadline = time.monotonic() + self.timeout
        try:
            self._examine(samples, self.checks)
        except ChildDied as death:
            return self._died(death, self._answer_has_run, unproven=keys[1:])
        except (JobFailed, ValueError) as error:
            if not self._answer_has_run:
                raise
            advice = "Look for code that alters Python or JAX itself, and take it out."
            message = f"The process that ran your code broke down ({error}). {advice}"
            return self._verdict("error", Problem(keys[0], message))

        problems = [problem for problem in self._evidence.problems if problem.check in keys]
        problem = min(problems, key=lambda found: keys.index(found.check), default=None)
        if reached := self.checks[: keys.index(problem.check) if problem else None]:
            try:
                problem = self._judge(reached, problem, deadline) or problem
            except ChildDied as death:
                return self._died(death, may_be_the_answers=False)
        if problem is None and self._postponed and self.submission.is_starter:
            message = "This is still the starter. Its mistake shows only when the class is graded."
            problem = Problem(next(iter(self._postponed)), message)
        if problem is None:
            return dataclasses.replace(self._verdict("passed", None), costs=self._evidence.costs)
        if not (problem.finding or problem.doubt):
            problem = dataclasses.replace(problem, doubt=self._evidence.doubt_if_failed)
        if problem.doubt and problem.doubt.kind != "machine":
            raise Doubted(problem.doubt)
        return self._verdict("error" if problem.check == keys[0] else "failed", problem)

    def model_cost(self, samples: Samples) -> Cost | None:
        """Has the worker count it. None if the model answer cannot be traced."""
        kata = self.submission.kata
        model = Submission.read(kata, kata.folder / "fixed.py")
        devices, checks = devices_for(self.checks), [c for c in self.checks if c.key == "cost"]
        answer = AnswerFile(
            model.file, model.source or "", kata.function, self.compilation_cache, devices
        )
        request = ExamineRequest(answer, "", kata.rules, as_options(checks), samples, False)
        self.worker.wait_until_ready()
        costs = ask(self.worker, "working:rehearse", request, Evidence, self.timeout).costs
        return costs.answer if costs else None

    def record(self) -> Recorded:
        """In place of `run`: all that a judge will ask of the spec."""
        samples, kata = self.samples(), self.submission.kata
        self.checks = checks_for(kata, samples.spec_functions)
        # What the starter passes to its helpers, and what the model answer draws, is kept too.
        wanted = ["helpers", *["jit"] * (self.submission.source == kata.solution)]
        if observed := [check for check in self.checks if check.key in wanted]:
            self.worker.wait_until_ready()
            with contextlib.suppress(ChildDied):
                self._examine(samples, observed)
        request = JudgeRequest(self._spec(), as_options(self.checks), self._evidence)
        return ask(self.judge, "recording:record", request, Recorded, _RECORDING_SECONDS)

    def samples(self, size: int | None = None) -> Samples:
        """Its cases have the smallest size, unless another is given."""
        spec = dataclasses.replace(self._spec(), sizes=(size,)) if size else self._spec()
        try:
            return ask(self.judge, "judging:samples", spec, Samples, _SPEC_SECONDS)
        except ChildDied as death:
            kata, cause = self.submission.kata, f"its process ended ({death.cause})"
            if death.signal_name == "SIGKILL" and death.cause == "exit":
                raise Doubted(Doubt("machine", "The judge's process was killed.")) from None
            raise Doubted(pack_fault(kata.id, str(kata.folder / "spec.py"), cause)) from None

    def _examine(self, samples: Samples, checks: Sequence[CheckSettings]) -> None:
        kata = self.submission.kata
        early = self.compiles_ahead
        request = self._request = ExamineRequest(
            self.answer(),
            kata.crime_slug or "static-arguments",
            kata.rules,
            as_options(checks),
            samples,
            early,
            kata.starter,
        )
        self._evidence = ask(
            self.worker, "working:examine", request, Evidence, self.timeout, self._hear
        )
        self._winding_up = threading.Thread(target=self._wind_up, args=(samples,))
        self._winding_up.start()

    def _wind_up(self, samples: Samples) -> None:
        """While the judge works. This worker has traced most of the model answer's operations."""
        if self.may_see_the_model and self._evidence.costs and not self._evidence.problems:
            # After a pass, a fresh worker tries again and reports what goes wrong.
            with contextlib.suppress(Exception):
                remembered_cost(self.submission.kata, lambda: self.model_cost(samples))
        self.worker.stop()

    def _hear(self, progress: dict[str, Any]) -> None:
        self._answer_has_run |= bool(progress)
        if progress.get("has_failed"):
            self._on_failure()
        program = progress.get("exported") if self.compiles_ahead else None
        # The judge may never be asked about it, and must not be left busy with a huge one.
        if isinstance(program, str) and len(program) <= _LONGEST_COMPILED_AHEAD:
            with contextlib.suppress(JobFailed):
                job = "jaxcrimes.grading.judge:compile_ahead"
                self.judge.run(job, self.timeout, serialized=program)

    def _judge(
        self, checks: Sequence[CheckSettings], later: Problem | None, deadline: float
    ) -> Problem | None:
        """`later` is what the worker found wrong, at a check that comes after these."""

        def rule(group: CaseGroup | None = None) -> Judgement:
            request = JudgeRequest(self._spec(), as_options(checks), self._evidence, group)
            with self.engaged(self.judge):
                seconds = deadline - time.monotonic()
                return ask(self.judge, "judging:rule", request, Judgement, seconds)

        kata, judgement = self.submission.kata, rule()
        problem, self._postponed = judgement.problem, judgement.postponed
        for group in kata.groups if problem and kata.groups[1:] else ():
            if not (group.is_hidden and kata.is_recorded):
                failure = rule(group).problem or later
                self._by_group[group.name] = failure.check if failure else ""
        if problem is None or problem.finding:
            return problem
        self._on_failure()
        if (cause := self._replay(problem, deadline)) is None:
            return problem
        if cause.finding:
            return dataclasses.replace(problem, finding=cause.finding)
        message = f"{problem.message}\n{cause.message}"
        return dataclasses.replace(problem, message=message, excerpt=cause.excerpt)

    def _replay(self, problem: Problem, deadline: float) -> Problem | None:
        """What explains a wrong value. The verdict stands whatever happens here."""
        if problem.arguments is None or self.submission.stand_ins:
            return None
        check = as_options(check for check in self.checks if check.key == problem.check)
        starter = self.submission.kata.starter
        request = ReplayRequest(self.answer(), check, problem.arguments, problem.wrong, starter)
        with self.new_worker() as worker:
            try:
                found = ask(
                    worker, "working:replay", request, Judgement, deadline - time.monotonic()
                )
            except (ChildDied, JobFailed, ValueError):
                return None
            except Doubted as doubted:
                note = f"No cause could be looked for: {doubted.doubt.reason}"
                self._evidence = dataclasses.replace(
                    self._evidence, notes=(*self._evidence.notes, note)
                )
                return None
        return found.problem

    def answer(self) -> AnswerFile:
        file, source, kata = self.submission.file, self.submission.source, self.submission.kata
        rest = self.compilation_cache, devices_for(self.checks), dict(self.submission.stand_ins)
        return AnswerFile(file, source or "", kata.function, *rest)

    def rehearsal(self) -> ExamineRequest | None:
        """After `run`: the same request for the model answer, with the checks that only call it."""
        solution, request = self.submission.kata.solution, self._request
        if not (request and solution):
            return None
        # No finding can point into a file with such a name.
        answer = dataclasses.replace(request.answer, file="<model answer>", source=solution)
        checks = as_options(check for check in self.checks if check.is_rehearsed)
        return dataclasses.replace(
            request, answer=answer, checks=checks, sends_programs_early=False
        )

    def _spec(self) -> SpecRequest:
        kata = self.submission.kata
        sizes = (*kata.rules.sizes, *(size for check in self.checks for size in check.sizes))
        devices = devices_for(self.checks)
        return SpecRequest(
            str(kata.folder),
            kata.id,
            kata.rules,
            self.seed,
            sizes,
            devices,
            as_options(self.checks),
            kata.groups,
        )

    def _died(
        self, death: ChildDied, may_be_the_answers: bool, unproven: Sequence[str] = ()
    ) -> Verdict:
        if not (may_be_the_answers or depends_on_the_machine(death)):
            how = death.signal_name or f"status {death.status}"
            raise Doubted(our_fault(f"One of the grader's own processes ended ({how})"))
        problem = explain_death(death, self.timeout, [check.key for check in self.checks])
        return self._verdict("timeout" if death.cause == "timeout" else "error", problem, unproven)

    def _verdict(
        self, status: VerdictStatus, problem: Problem | None, unproven: Sequence[str] = ()
    ) -> Verdict:
        if self._winding_up:
            self._winding_up.join()
        self.worker.stop()
        verdict = verdict_for(
            self.submission, self.checks, status, problem, unproven, self._postponed, self._by_group
        )
        notes, output = self._evidence.notes, self.worker.output
        if line := self._evidence.breakpoint_line:
            notes += (
                f"Grading does not stop at the `breakpoint()` on line {line}. To stop there, run "
                f"`jaxcrimes debug {self.submission.kata.id}`.",
            )
        self.problem, printed = problem, self._evidence.printed
        return dataclasses.replace(
            verdict, notes=notes, output=output, seed=self.seed, printed=printed
        )
