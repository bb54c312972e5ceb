"""Shows a screen in IPython."""

from __future__ import annotations

import dataclasses
import linecache
from pathlib import Path
from typing import Any, TypeVar

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from rich.console import RenderableType

from jaxcrimes.records import Finding
from jaxcrimes.render import screen_html, screen_text

DOCTOR = "`!jaxcrimes doctor`"
_Record = TypeVar("_Record")


def display_screen(view: RenderableType) -> None:
    """HTML in a notebook, and plain text in a terminal."""
    display({"text/html": screen_html(view), "text/plain": screen_text(view)}, raw=True)


def with_cell_names(record: _Record, shell: InteractiveShell) -> _Record:
    """A kernel keeps each cell in a file whose name means nothing to the user."""
    # By its text, since kernels and versions of IPython each name the file in their own way.
    cells = shell.user_ns.get("_ih", ())
    numbers = {text.strip(): number for number, text in enumerate(cells) if text.strip()}

    def cell_name(file: str) -> str:
        number = numbers.get("".join(linecache.getlines(file)).strip())
        return f"Cell In[{number}]" if number else file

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
        return dataclasses.replace(part, **fields)  # type: ignore[type-var]

    return renamed(record)
