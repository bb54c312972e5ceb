"""Shows and saves what is found in a program while it runs, and however it ends."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from jaxcrimes.cli._course_option import course_folder
from jaxcrimes.cli._report_file import write_report
from jaxcrimes.cli._session import chosen_course, typed_for
from jaxcrimes.records import Diagnosis, Finding, to_json
from jaxcrimes.render import earlier_findings_view, prose, report_view, show
from jaxcrimes.script import Program, Termination, own_imports

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import Investigation

# A finding this old is likely to be far up in the log.
_SECONDS_UNTIL_FORGOTTEN = 30


class RunningDiagnosis:
    """A certain finding is shown at once. The others, and any gaps, are shown at the end."""

    def __init__(
        self, program: Program, deep: bool, report: Path | None, inputs: Path | None = None
    ) -> None:
        self._program, self._deep, self._report = program, deep, report
        self._inputs = inputs
        self._katas = chosen_course().first_katas
        self._typed = functools.partial(typed_for, course_folder())
        self._pid = os.getpid()
        self._investigation: Investigation | None = None
        self._termination = Termination(self._conclude_early)
        self._shown: dict[Finding, float] = {}
        self._status, self._is_finished = "running", False
        self._concluded: Diagnosis | None = None
        self._save(Diagnosis())

    def begin(self) -> Investigation:
        """Call it once the program has imported JAX."""
        from jaxcrimes.diagnosis import Investigation

        self._investigation = Investigation(self._deep, on_finding=self._announce)
        if self._inputs and self._investigation.watch:
            self._investigation.watch.save_inputs_to(self._inputs)
        if self._deep or self._report:
            self._termination.start()
        return self._investigation

    def finish(self, error: BaseException | None) -> Diagnosis:
        diagnosis = self._investigation.diagnosis if self._investigation else Diagnosis()
        # A process that the program forked comes back here too.
        if os.getpid() != self._pid:
            return diagnosis
        with self._termination.postponed(), own_imports():
            self._is_finished = True
            if self._status == "running":
                self._status = "ended"
            elif self._deep:
                show_after_output(prose("`--deep` stopped watching soon after the SIGTERM."))
            with contextlib.suppress(OSError, ValueError, AttributeError):
                sys.stdout.flush()
            if self._investigation and self._investigation.failure:
                from jaxcrimes.mending.offer import with_edits

                self._save(diagnosis, error)  # A trial may be cut short.
                diagnosis = with_edits(self._investigation)
            self._conclude(diagnosis, None if isinstance(error, SystemExit) else error)
            if self._inputs and self._inputs.is_file() and not self._inputs.stat().st_size:
                self._inputs.unlink()
                show_after_output(
                    prose("No inputs were saved: no replayed call made a NaN or infinity.")
                )
        self._termination.stop()
        return diagnosis

    def _announce(self, finding: Finding) -> None:
        assert self._investigation
        if os.getpid() != self._pid:
            return
        with self._termination.postponed(), own_imports():
            # The program runs on if the disk is full. The last save says what is wrong.
            with contextlib.suppress(OSError):
                self._save(self._investigation.so_far())
            if finding.is_certain:
                self._shown[finding] = time.monotonic()
                show_after_output(self._view(Diagnosis((finding,))))

    def _conclude_early(self, was_signalled: bool) -> None:
        assert self._investigation
        self._investigation.stop_watching()
        with own_imports():
            if not self._is_finished:
                self._status = "terminated" if was_signalled else "ended"
                self._conclude(self._investigation.so_far())

    def _conclude(self, diagnosis: Diagnosis, failure: BaseException | None = None) -> None:
        try:
            self._save(diagnosis, failure)
        finally:
            if diagnosis != self._concluded:
                self._concluded = diagnosis
                self._show_the_rest(diagnosis, failure)

    def _show_the_rest(self, diagnosis: Diagnosis, failure: BaseException | None) -> None:
        rest = tuple(each for each in diagnosis.findings if each not in self._shown)
        show_after_output(self._view(dataclasses.replace(diagnosis, findings=rest)))
        now = time.monotonic()
        if self._shown and (failure or now - min(self._shown.values()) > _SECONDS_UNTIL_FORGOTTEN):
            show_after_output(earlier_findings_view(list(self._shown)))
        self._shown |= dict.fromkeys(rest, now)

    def _save(self, diagnosis: Diagnosis, failure: BaseException | None = None) -> None:
        if self._report:
            exception = type(failure).__name__ if failure else None
            report = to_json(with_cell_numbers(diagnosis, self._program))
            write_report(self._report, {"status": self._status, "exception": exception, **report})

    def _view(self, diagnosis: Diagnosis) -> RenderableType | None:
        return report_view(with_cell_numbers(diagnosis, self._program), self._katas, self._typed)


def with_cell_numbers(diagnosis: Diagnosis, program: Program) -> Diagnosis:
    """A notebook's lines are counted through its cells, so each message says which is where."""

    def with_cells(finding: Finding) -> Finding:
        places = [(finding.file, finding.line), *((o.file, o.line) for o in finding.origins)]
        message = f"{finding.message} {program.cells_of(places)}".rstrip()
        return dataclasses.replace(finding, message=message)

    return dataclasses.replace(diagnosis, findings=tuple(map(with_cells, diagnosis.findings)))


def show_after_output(view: RenderableType | None) -> None:
    if view is None or sys.__stderr__ is None:
        return
    # The program may have closed a stream, or be in the middle of writing to it.
    with contextlib.suppress(OSError, ValueError, RuntimeError, AttributeError):
        sys.__stdout__.flush()  # type: ignore[union-attr]
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        show(Group("", view), sys.__stderr__)
