"""Diagnoses each cell of a notebook as it runs, and `%jaxcrimes`."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Hashable

from IPython.core.error import UsageError
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.integrations._cell_profile import profile_cell
from jaxcrimes.integrations._notebook import DOCTOR, display_screen, with_cell_names
from jaxcrimes.mending.offer import with_edits
from jaxcrimes.records import Diagnosis, Finding
from jaxcrimes.render import own_failure, prose, report_view
from jaxcrimes.shape_tracker import JaxShapeTracker
from jaxcrimes.source import own_nodes

_USAGE = (
    "Write `%jaxcrimes deep` or `%jaxcrimes errors`; or begin a cell with `%%jaxcrimes deep` or "
    "`%%jaxcrimes profile`."
)
# A bad number that is merely kept when its cell ends may yet be masked by a later cell.
_BAD_NUMBERS = ("nan-values", "out-of-bounds", "dtypes")


class CellWatch:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._running: list[Investigation] = []
        # While one tracker stays open, an array keeps its history from cell to cell.
        self._tracker = JaxShapeTracker(quiet=True)
        self._is_deep = self._is_ending = self._is_profiling = False
        self._last_deep: Investigation | None = None
        self._cells_run: set[Hashable] = set()
        self._shown: set[Finding] = set()
        self._cell: ExecutionInfo | None = None

    def attach(self) -> None:
        self._tracker.__enter__()
        self._shell.events.register("pre_run_cell", self._before)
        self._shell.events.register("post_run_cell", self._after)

    def detach(self) -> None:
        self._shell.events.unregister("pre_run_cell", self._before)
        self._shell.events.unregister("post_run_cell", self._after)
        while self._running:
            self._running.pop().end()
        self._tracker.__exit__(None, None, None)

    def jaxcrimes(self, line: str, cell: str | None = None) -> None:
        """Choose what jaxcrimes looks for.

        After %jaxcrimes deep it also looks for the mistakes that raise nothing, and after
        %jaxcrimes errors it only explains exceptions again. A cell that begins with
        %%jaxcrimes deep is searched by itself, and one that begins with %%jaxcrimes profile
        is measured.
        """
        word = line.partition("#")[0].strip()
        if word == "profile" and cell is not None:
            return self._profile(cell)
        if word != "deep" and (word != "errors" or cell is not None):
            raise UsageError(_USAGE)
        if cell is None:
            self._is_deep = word == "deep"
        # The rest of this very cell is watched in the new way.
        self._after(None)
        self._begin(word == "deep")
        if cell is not None:
            self._shell.run_cell(cell)

    def _profile(self, cell: str) -> None:
        """Nothing else watches the cell, since the time of that would be taken for the cell's."""
        self._after(None)
        self._is_profiling = True
        try:
            profile_cell(self._shell, cell)
        finally:
            self._is_profiling = False

    def _before(self, cell: ExecutionInfo) -> None:
        self._cell = cell
        if not self._is_profiling:
            self._begin(self._is_deep)

    def _begin(self, deep: bool) -> None:
        # A magic may run a cell inside its own, and one watch hears both.
        is_watched = any(each.watch for each in self._running)
        investigation = Investigation(deep and not is_watched, on_finding=self._announce)
        if investigation.watch:
            investigation.carry_on_from(self._last_deep, self._is_run_again())
        if not is_watched:
            self._last_deep = investigation if deep else None
        self._running.append(investigation.__enter__())

    def _is_run_again(self) -> bool:
        """A cell that is run a second time uses its keys again, and that is no mistake."""
        text = self._cell.raw_cell or "" if self._cell else ""
        # A terminal has no ids, and there an edited cell is known by the names that it sets.
        identity = getattr(self._cell, "cell_id", None) or _names_set_by(self._shell, text) or text
        is_known = identity in self._cells_run
        self._cells_run.add(identity)
        return is_known

    def _announce(self, finding: Finding) -> None:
        if finding.is_certain and not self._is_ending:
            self._shown.add(finding)
            self._show(Diagnosis((finding,)))

    def _after(self, result: ExecutionResult | None) -> None:
        if not self._running:  # This is the cell that loaded the extension.
            return
        investigation, error = self._running.pop(), getattr(result, "error_in_exec", None)
        self._is_ending = True
        try:
            investigation.end(error)
            diagnosis = with_edits(investigation)
            rest = [each for each in diagnosis.findings if each not in self._shown]
            self._shown -= set(diagnosis.findings)
            findings = tuple(map(_allowing_for_later_cells, rest))
            self._show(dataclasses.replace(diagnosis, findings=findings))
        except Exception as ours:
            display_screen(prose(f"This cell was not diagnosed. {own_failure(ours, DOCTOR)}"))
        finally:
            self._is_ending = False

    def _show(self, diagnosis: Diagnosis) -> None:
        if view := report_view(with_cell_names(diagnosis, self._shell)):
            display_screen(view)


def _allowing_for_later_cells(finding: Finding) -> Finding:
    is_open = finding.crime in _BAD_NUMBERS and not finding.exception
    return dataclasses.replace(finding, is_certain=False) if is_open else finding


def _names_set_by(shell: InteractiveShell, text: str) -> frozenset[str]:
    try:
        nodes = own_nodes(ast.parse(shell.transform_cell(text)))
    except (SyntaxError, ValueError):
        return frozenset()
    names = (node for node in nodes if isinstance(node, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Store))
