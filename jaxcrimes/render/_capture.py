"""A terminal screen as plain text, or as a piece of HTML that needs no style sheet."""

from __future__ import annotations

import io

from rich.console import Console, RenderableType
from rich.terminal_theme import TerminalTheme

from jaxcrimes.render._text import Trimmed

_WIDTH = 84
_BACKGROUND, _FOREGROUND = (24, 26, 31), (226, 229, 234)
_RED, _GREEN, _YELLOW, _CYAN = (255, 128, 120), (126, 220, 140), (235, 200, 100), (120, 205, 240)
_THEME = TerminalTheme(
    _BACKGROUND,
    _FOREGROUND,
    [_BACKGROUND, _RED, _GREEN, _YELLOW, _CYAN, _RED, _CYAN, _FOREGROUND],
)
_FRAME = (
    '<pre class="screen" style="background:{background};color:{foreground};padding:1em;'
    'border-radius:4px;overflow-x:auto;font-size:13px;line-height:1.4">{code}</pre>'
)


def screen_html(view: RenderableType, width: int = _WIDTH) -> str:
    return _recorded(view, width).export_html(theme=_THEME, code_format=_FRAME, inline_styles=True)


def screen_text(view: RenderableType) -> str:
    return _recorded(view, _WIDTH).export_text().rstrip()


def _recorded(view: RenderableType, width: int) -> Console:
    console = Console(
        file=io.StringIO(), record=True, width=width, markup=False, force_jupyter=False
    )
    console.print(Trimmed(view), crop=False)
    return console
