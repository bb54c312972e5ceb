"""`%load_ext jaxcrimes`: a diagnosis below each cell that commits a crime, and `%kata`."""

from __future__ import annotations

import dataclasses
import linecache
from pathlib import Path
from typing import TypeVar

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.integrations._kata_magic import KataMagic
from jaxcrimes.integrations._notebook import DOCTOR, display_screen
from jaxcrimes.records import Diagnosis, Excerpt, Finding, Origin, Unexplained
from jaxcrimes.render import own_failure, prose, report_view
from jaxcrimes.shape_tracker import JaxShapeTracker

_Located = TypeVar("_Located", Excerpt, Finding, Origin, Unexplained)


class _CellWatch:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._running: list[Investigation] = []
        # While one tracker stays open, an array keeps its history from cell to cell.
        self._tracker = JaxShapeTracker(quiet=True)

    def attach(self) -> None:
        self._tracker.__enter__()
        self._shell.events.register("pre_run_cell", self._before)
        self._shell.events.register("post_run_cell", self._after)

    def detach(self) -> None:
        self._shell.events.unregister("pre_run_cell", self._before)
        self._shell.events.unregister("post_run_cell", self._after)
        while self._running:
            self._running.pop().__exit__(None, None, None)
        self._tracker.__exit__(None, None, None)

    def _before(self, cell: ExecutionInfo) -> None:
        self._running.append(Investigation().__enter__())

    def _after(self, result: ExecutionResult | None) -> None:
        if not self._running:  # This is the cell that loaded the extension.
            return
        investigation, error = self._running.pop(), getattr(result, "error_in_exec", None)
        try:
            investigation.__exit__(error and type(error), error, error and error.__traceback__)
            if view := report_view(self._by_cell(investigation.diagnosis)):
                display_screen(view)
        except Exception as ours:
            display_screen(prose(f"This cell was not diagnosed. {own_failure(ours, DOCTOR)}"))

    def _by_cell(self, diagnosis: Diagnosis) -> Diagnosis:
        """A kernel keeps each cell in a file whose name means nothing to the user."""
        # By its text, since kernels and versions of IPython each name the file in their own way.
        cells = self._shell.user_ns.get("_ih", ())
        numbers = {text.strip(): number for number, text in enumerate(cells) if text.strip()}

        def renamed(record: _Located) -> _Located:
            number = numbers.get("".join(linecache.getlines(record.file)).strip())
            return dataclasses.replace(record, file=f"Cell In[{number}]") if number else record

        def in_cells(finding: Finding) -> Finding:
            excerpt = finding.excerpt and renamed(finding.excerpt)
            origins = tuple(map(renamed, finding.origins))
            fix = finding.fix
            for origin, by_cell in zip(finding.origins, origins, strict=True):
                fix = fix.replace(Path(origin.file).name, Path(by_cell.file).name)
            return dataclasses.replace(renamed(finding), excerpt=excerpt, origins=origins, fix=fix)

        if (error := diagnosis.unexplained) and error.excerpt:
            error = dataclasses.replace(renamed(error), excerpt=renamed(error.excerpt))
        findings = tuple(map(in_cells, diagnosis.findings))
        return dataclasses.replace(diagnosis, findings=findings, unexplained=error)


_loaded: dict[InteractiveShell, tuple[_CellWatch, KataMagic]] = {}


def load_ipython_extension(shell: InteractiveShell) -> None:
    watch, magic = _loaded[shell] = _CellWatch(shell), KataMagic(shell)
    watch.attach()
    shell.register_magic_function(magic.kata, "line_cell")


def unload_ipython_extension(shell: InteractiveShell) -> None:
    watch, magic = _loaded.pop(shell)
    watch.detach()
    magic.close()
    for magics in shell.magics_manager.magics.values():
        magics.pop("kata", None)
