"""Watches a block of code, and gathers what the rules make of it."""

from __future__ import annotations

import dataclasses
import functools
import sys
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Self

import jax

from jaxcrimes._jax_compat.distributed import process_number
from jaxcrimes._jax_compat.executables import hearing_executables
from jaxcrimes.diagnosis._judging import Judge
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.diagnosis.watching.watch import Watch
from jaxcrimes.diagnosis.wording import unexplained
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.programs.allocations import remember_if_large
from jaxcrimes.evidence.state.changes import StateChange
from jaxcrimes.records import Coverage, Diagnosis, Excerpt, FailedRule, Finding, Unexplained
from jaxcrimes.shape_tracker import JaxShapeTracker


class Investigation:
    """Watches a `with` block, and leaves its crimes in `findings`, the likeliest cause first.

    An exception leaves the block as it would without the investigation. `diagnosis` holds the
    findings together with what could not be explained or examined, and `failure` is the
    evidence about the exception.

    Args:
        deep: Look for the silent crimes too.
        may_be_static: False where the caller cannot be changed, so that marking an argument
            static is no way out.
        honour_ignores: False where a `# jaxcrimes: ignore[...]` comment must change nothing.
        observers: With `deep`, the only ones to use.
        on_finding: Called with each silent crime as soon as it is found.
    """

    def __init__(
        self,
        deep: bool = False,
        may_be_static: bool = True,
        honour_ignores: bool = True,
        observers: Sequence[type[Observer]] = (),
        on_finding: Callable[[Finding], None] | None = None,
    ) -> None:
        self.tracker = JaxShapeTracker(quiet=True)
        self.diagnosis = Diagnosis()
        self.failure: Failure | None = None
        self._may_be_static = may_be_static
        self._judge = Judge(honour_ignores)
        self._silent: dict[tuple[str, int], Finding] = {}
        self._stores: list[StateChange] = []
        self._on_finding = on_finding
        self._coverage: Coverage | None = None
        self.watch: Watch | None = None
        if deep:
            self.watch = Watch(self._hear, self._judge.note_fault, self.tracker, observers)

    @classmethod
    def of_past_error(cls, error: BaseException) -> Self:
        """What the traceback alone tells of an error that nobody was watching for."""
        investigation = cls().__enter__()
        investigation.end(error)
        return investigation

    def end(self, error: BaseException | None = None) -> Diagnosis:
        """Leave the block by hand, with the exception that ended it."""
        self.__exit__(type(error) if error else None, error, getattr(error, "__traceback__", None))
        return self.diagnosis

    def carry_on_from(self, earlier: Investigation | None, starts_again: bool) -> None:
        """Call it before the block, where one process runs many: tests, or a notebook's cells.

        A compiled function can be looked into only if it was seen to compile. So with no `earlier`
        investigation to tell of them, JAX is made to compile each again. If the program
        `starts_again`, it may use the keys that it has used before.
        """
        if self.watch and earlier and earlier.watch:
            self.watch.carry_on_from(earlier.watch, starts_again)
            self._stores += [] if starts_again else earlier._stores
        elif self.watch:
            jax.clear_caches()

    def note_fault(self, name: str, fault: Exception) -> None:
        """Add a failure of ours to the diagnosis, after the block has ended."""
        self._judge.note_fault(name, fault)
        failed = self._judge.failed_rules()
        self.diagnosis = dataclasses.replace(self.diagnosis, failed_rules=failed)

    @property
    def findings(self) -> list[Finding]:
        return list(self.diagnosis.findings)

    @property
    def failed_rules(self) -> tuple[FailedRule, ...]:
        return self.diagnosis.failed_rules

    def __enter__(self) -> Self:
        self.tracker.__enter__()
        fault = functools.partial(self._judge.note_fault, "noting large programs")
        self._hearing = hearing_executables(remember_if_large, fault)
        if self.watch:
            self._line_tracer = sys.gettrace()
            self.watch.start()
        return self

    def stop_watching(self) -> None:
        """Judge what had to wait for the end of the run. Any thread may call it."""
        if self.watch and not self._coverage:
            self._coverage = self.watch.stop()

    def so_far(self, loud: Finding | None = None) -> Diagnosis:
        """What is known before the block ends. A `loud` finding takes its line's place."""
        by_line = {(loud.file, loud.line): loud} if loud else {}
        found = (by_line | self._silent | by_line).values()
        return Diagnosis(
            tuple(sorted(found, key=lambda finding: not finding.is_certain)),
            failed_rules=self._judge.failed_rules(),
            coverage=self._coverage,
            process=process_number(),
        )

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._coverage:  # The thread that stopped the watch could not do this for ours.
            sys.settrace(self._line_tracer)
        self.stop_watching()
        # JAX's own frames can be had only until the tracker leaves; its failure, only after.
        failures = self._failures(error) if isinstance(error, Exception) else []
        self.failure = next(iter(failures), None)
        self._hearing.close()
        self.tracker.__exit__(kind, error, traceback)
        if self.tracker.fault:
            self._judge.note_fault("the shape tracker", RuntimeError(self.tracker.fault))
        loud = self._explain(failures, type(error).__name__)
        self.diagnosis = dataclasses.replace(
            self.so_far(loud if isinstance(loud, Finding) else None),
            unexplained=loud if isinstance(loud, Unexplained) else None,
            raised_at=Excerpt.of_span(failures[0].span) if failures else None,
        )

    def _hear(self, event: object) -> None:
        if isinstance(event, StateChange) and event.stores_tracer:
            self._stores.append(event)
        if not (finding := self._judge.finding_for(event)):
            return
        earlier = self._silent.get((finding.file, finding.line))
        if earlier is None or finding.is_certain > earlier.is_certain:
            self._silent[finding.file, finding.line] = finding
            if self._on_finding:
                self._on_finding(finding)

    def _failures(self, error: BaseException) -> list[Failure]:
        """The error, and the one that it was raised from."""
        try:
            errors = [each for each in (error, error.__cause__) if isinstance(each, Exception)]
            found = (Failure.of(each, self._may_be_static, self._stores) for each in errors)
            return list(filter(None, found))
        except Exception as fault:  # It must never take the place of the user's exception.
            self._judge.note_fault("reading the exception", fault)
            return []

    def _explain(self, failures: list[Failure], raised: str) -> Finding | Unexplained | None:
        for failure in failures:
            failure.shapes = self.tracker.failure if failure is failures[0] else None
            name = raised if failure is failures[0] else type(failure.error).__name__
            if finding := self._judge.finding_for(failure, name):
                self.failure = failure
                return finding
        try:
            return next(filter(None, map(unexplained, failures)), None)
        except Exception as fault:
            self._judge.note_fault("describing the failing line", fault)
            return None
