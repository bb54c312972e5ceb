"""Notices an answer's `print` and `breakpoint()`, which people leave in while they debug."""

from __future__ import annotations

import dataclasses
import sys

from jaxcrimes.grading._messages import Evidence
from jaxcrimes.processes import Report
from jaxcrimes.records import Printed
from jaxcrimes.tracing import Tap

_KEPT_AT_EACH_END = 500


class DebuggingAids:
    """It takes over the process's streams, and labels text with what `report` last heard."""

    def __init__(self, report: Report, file: str) -> None:
        self._report, self._file = report, file
        self._doing = ""
        self._printed: dict[str, str] = {}
        self._breakpoint_line: int | None = None
        sys.stdout, sys.stderr = Tap(sys.stdout, self._hear), Tap(sys.stderr, self._hear)
        sys.breakpointhook = self._note_breakpoint

    def report(self, **progress: object) -> None:
        self._doing = str(progress.get("doing", self._doing))
        self._report(**progress)

    def added_to(self, evidence: Evidence) -> Evidence:
        printed = tuple(Printed(*step) for step in self._printed.items() if step[1].strip())
        return dataclasses.replace(evidence, printed=printed, breakpoint_line=self._breakpoint_line)

    def _hear(self, text: str) -> None:
        whole = self._printed.get(self._doing, "") + text
        if len(whole) > 3 * _KEPT_AT_EACH_END:
            whole = f"{whole[:_KEPT_AT_EACH_END]}\n...\n{whole[-_KEPT_AT_EACH_END:]}"
        self._printed[self._doing] = whole

    def _note_breakpoint(self, *args: object, **kwargs: object) -> None:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename != self._file:
            frame = frame.f_back
        self._breakpoint_line = self._breakpoint_line or frame.f_lineno
