"""Shows a screen in IPython."""

from __future__ import annotations

from IPython.display import display
from rich.console import RenderableType

from jaxcrimes.render import screen_html, screen_text

DOCTOR = "`!jaxcrimes doctor`"


def display_screen(view: RenderableType) -> None:
    """HTML in a notebook, and plain text in a terminal."""
    display({"text/html": screen_html(view), "text/plain": screen_text(view)}, raw=True)
