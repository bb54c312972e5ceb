"""A terminal screen as plain text, or as a piece of HTML that needs no style sheet."""

from __future__ import annotations

import io
import itertools
import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.terminal_theme import TerminalTheme

from jaxcrimes.render._findings import ExcerptView
from jaxcrimes.render._text import Trimmed

_WIDTH, _UNLIMITED = 84, 2000
_BACKGROUND, _FOREGROUND = (24, 26, 31), (240, 242, 245)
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
    console = _recorded(view, width, _WholeLinesConsole)
    return console.export_html(theme=_THEME, code_format=_FRAME, inline_styles=True)


def screen_text(view: RenderableType) -> str:
    return _recorded(view, _WIDTH, Console).export_text().rstrip()


def _recorded(view: RenderableType, width: int, kind: type[Console]) -> Console:
    console = kind(file=io.StringIO(), record=True, width=width, markup=False, force_jupyter=False)
    console.print(Trimmed(view), crop=False)
    return console


class _WholeLinesConsole(Console):
    """Wraps the line at fault where a terminal would cut it: a page's reader has no other copy."""

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        if options is None or not isinstance(renderable, ExcerptView):
            return super().render(renderable, options)
        *place, code, carets = Segment.split_lines(
            super().render(renderable, options.update_width(_UNLIMITED))
        )
        lines = (*place, *_wrapped(code, carets, options.max_width))
        return [segment for line in lines for segment in (*line, Segment.line())]


def _wrapped(code: list[Segment], carets: list[Segment], width: int) -> Iterator[list[Segment]]:
    """Each piece of a line above its own carets. Both lines begin with a gutter."""
    gutter, margin = code[0], carets[0]
    text = "".join(segment.text for segment in code[1:])
    pieces = textwrap.wrap(text, max(width - gutter.cell_length, 12), drop_whitespace=False)
    cuts = list(itertools.accumulate(map(cell_len, pieces)))
    underlines = Segment.divide(Segment.adjust_line_length(carets[1:], cell_len(text)), cuts)
    for piece, underline in zip(Segment.divide(code[1:], cuts), underlines, strict=False):
        yield [gutter, *piece]
        if any(segment.text.strip() for segment in underline):
            yield [margin, *underline]
        gutter = margin
