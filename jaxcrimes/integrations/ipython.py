"""`%load_ext jaxcrimes`: a diagnosis below each cell that commits a crime, and `%kata`."""

from __future__ import annotations

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.integrations._kata_magic import KataMagic
from jaxcrimes.integrations._notebook import DOCTOR, display_screen, with_cell_names
from jaxcrimes.render import own_failure, prose, report_view
from jaxcrimes.shape_tracker import JaxShapeTracker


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
            if view := report_view(with_cell_names(investigation.diagnosis, self._shell)):
                display_screen(view)
        except Exception as ours:
            display_screen(prose(f"This cell was not diagnosed. {own_failure(ours, DOCTOR)}"))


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
