"""`%load_ext jaxcrimes`: a diagnosis below each cell that commits a crime, and the magics."""

from __future__ import annotations

from IPython.core.interactiveshell import InteractiveShell

from jaxcrimes.integrations._cell_watch import CellWatch
from jaxcrimes.integrations._kata_magic import KataMagic

_loaded: dict[InteractiveShell, tuple[CellWatch, KataMagic]] = {}


def load_ipython_extension(shell: InteractiveShell) -> None:
    watch, magic = _loaded[shell] = CellWatch(shell), KataMagic(shell)
    watch.attach()
    shell.register_magic_function(magic.kata, "line_cell")
    shell.register_magic_function(watch.jaxcrimes, "line_cell")


def unload_ipython_extension(shell: InteractiveShell) -> None:
    watch, magic = _loaded.pop(shell)
    watch.detach()
    magic.close()
    for magics in shell.magics_manager.magics.values():
        magics.pop("kata", None)
        magics.pop("jaxcrimes", None)
