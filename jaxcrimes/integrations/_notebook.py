"""Shows a screen in IPython."""

from __future__ import annotations

import dataclasses
import functools
import linecache
from pathlib import Path
from typing import Any, TypeVar

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from rich.console import RenderableType

from jaxcrimes.records import Finding, TriedEdit
from jaxcrimes.render import screen_html, screen_text

DOCTOR = "`!jaxcrimes doctor`"
_Record = TypeVar("_Record")


def display_screen(view: RenderableType, more_html: str = "") -> None:
    """HTML in a notebook, and plain text in a terminal."""
    display({"text/html": screen_html(view) + more_html, "text/plain": screen_text(view)}, raw=True)


def with_cell_names(record: _Record, shell: InteractiveShell, this_cell: str = "") -> _Record:
    """A kernel keeps each cell in a file whose name means nothing to the user.

    `this_cell` is code that a magic ran for the current cell, which the history does not have.
    """
    # By its text, since kernels and versions of IPython each name the file in their own way.
    cells = shell.user_ns.get("_ih", ())
    numbers = {text.strip(): number for number, text in enumerate(cells) if text.strip()}

    if this_cell:
        numbers[this_cell.strip()] = len(cells) - 1

    @functools.cache
    def cell_name(file: str) -> str:
        lines = linecache.getlines(file)
        if not (number := numbers.get("".join(lines).strip())):
            return file
        # So that its source can be read by that name too.
        linecache.cache[f"Cell In[{number}]"] = (0, None, lines, file)
        return f"Cell In[{number}]"

    def renamed(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(renamed, part))
        if not dataclasses.is_dataclass(part):
            return part
        fields = {
            key: cell_name(value) if key == "file" else renamed(value)
            for key, value in vars(part).items()
        }
        for origin in part.origins if isinstance(part, Finding) else ():
            old, new = Path(origin.file).name, Path(cell_name(origin.file)).name
            fields["fix"] = fields["fix"].replace(old, new)
        for file in list(linecache.cache) if isinstance(part, TriedEdit) else ():
            if (name := f"/{Path(file).name}\n") in fields["diff"]:
                fields["diff"] = fields["diff"].replace(name, f"/{Path(cell_name(file)).name}\n")
        return dataclasses.replace(part, **fields)  # type: ignore[type-var]

    return renamed(record)
