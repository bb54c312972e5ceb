"""`%load_ext jaxcrimes`: a diagnosis below each cell that commits a crime, and `%kata`."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.integrations._kata_magic import KataMagic
from jaxcrimes.integrations._notebook import display_screen
from jaxcrimes.records import Finding
from jaxcrimes.render import diagnosis_view
from jaxcrimes.shape_tracker import JaxShapeTracker


class _CellWatch:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._running: list[Investigation] = []
        # While one tracker stays open, an array keeps its history from cell to cell.
        self._memory = JaxShapeTracker(quiet=True)

    def attach(self) -> None:
        self._memory.__enter__()
        self._shell.events.register("pre_run_cell", self._before)
        self._shell.events.register("post_run_cell", self._after)

    def detach(self) -> None:
        self._shell.events.unregister("pre_run_cell", self._before)
        self._shell.events.unregister("post_run_cell", self._after)
        while self._running:
            self._running.pop().__exit__(None, None, None)
        self._memory.__exit__(None, None, None)

    def _before(self, cell: Any) -> None:
        self._running.append(Investigation().__enter__())

    def _after(self, result: Any) -> None:
        if not self._running:  # This is the cell that loaded the extension.
            return
        investigation, error = self._running.pop(), getattr(result, "error_in_exec", None)
        investigation.__exit__(error and type(error), error, error and error.__traceback__)
        if investigation.findings:
            display_screen(diagnosis_view([self._by_cell(f) for f in investigation.findings]))

    def _by_cell(self, finding: Finding) -> Finding:
        """A kernel keeps each cell in a file whose name means nothing to the user."""

        def renamed(record: Any) -> Any:
            label = self._shell.compile.format_code_name(record.file)
            return dataclasses.replace(record, file=" ".join(label)) if label else record

        excerpt = finding.excerpt and renamed(finding.excerpt)
        origins = tuple(map(renamed, finding.origins))
        fix = finding.fix
        for origin, by_cell in zip(finding.origins, origins, strict=True):
            fix = fix.replace(Path(origin.file).name, Path(by_cell.file).name)
        return dataclasses.replace(renamed(finding), excerpt=excerpt, origins=origins, fix=fix)


_loaded: dict[Any, tuple[_CellWatch, KataMagic]] = {}


def load_ipython_extension(shell: Any) -> None:
    watch, magic = _loaded[shell] = _CellWatch(shell), KataMagic(shell)
    watch.attach()
    shell.register_magic_function(magic.kata, "line_cell")


def unload_ipython_extension(shell: Any) -> None:
    watch, magic = _loaded.pop(shell)
    watch.detach()
    magic.close()
    for magics in shell.magics_manager.magics.values():
        magics.pop("kata", None)
