"""The console, and the kinds of text that every screen is made of."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path
from typing import IO

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

_WIDEST = 100
# Control codes, the marks that reverse the direction of text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def new_console(file: IO[str] | None = None) -> Console:
    stream = file or sys.stdout
    if hasattr(stream, "reconfigure") and getattr(stream, "errors", None) != "backslashreplace":
        stream.reconfigure(errors="backslashreplace")
    is_styled = stream.isatty() and not os.environ.get("NO_COLOR")
    return Console(
        file=stream,
        width=min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST),
        force_terminal=None if is_styled else False,
        color_system="auto" if is_styled else None,
        force_jupyter=False,
        markup=False,
        emoji=False,
        highlight=False,
        # The default has a black background, which is a blot on a light terminal.
        theme=Theme({"markdown.code": "cyan", "markdown.h2": "bold underline"}),
    )


class Trimmed:
    """Takes off the spaces that pad a table's lines, which would litter a copy or a log."""

    def __init__(self, view: RenderableType, indent: int = 0) -> None:
        self._view, self._indent = view, indent

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inside = options.update_width(options.max_width - self._indent)
        for line in Segment.split_lines(console.render(self._view, inside)):
            line.insert(0, Segment(" " * self._indent))
            while line and not line[-1].text.strip():
                line.pop()
            yield from line[:-1]
            yield from (Segment(last.text.rstrip(), last.style) for last in line[-1:])
            yield Segment.line()


def show(view: RenderableType, file: IO[str] | None = None) -> None:
    new_console(file).print(Trimmed(view), crop=False)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def prose(text: str, style: str = "") -> Text:
    """Backticks stay, so that code can be told apart without colour too."""
    styled = Text(printable(text), style, overflow="fold")
    styled.highlight_regex(r"`[^`\n]+`", "cyan")
    return styled


def labelled(label: str, body: RenderableType, style: str = "bold") -> Table:
    """A label with a hanging indent."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style=style, no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(Text(label), body)
    return grid


def short_path(file: str) -> str:
    path = Path(file)
    return printable(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def location(file: str, line: int) -> RenderableType:
    """Left to the terminal to wrap, so that it can be clicked or copied whole."""
    return Segments([Segment(f"{short_path(file)}:{line}", Style(dim=True)), Segment.line()])


class Symbol:
    """A mark, or its stand-in where the output's encoding lacks it."""

    def __init__(self, mark: str, plain: str, style: str) -> None:
        self._mark, self._plain, self._style = mark, plain, style

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self._plain if options.ascii_only else self._mark, self._style)


def markdown_view(text: str) -> RenderableType:
    # Importing the Markdown parser would slow every command that shows none.
    from rich.markdown import Markdown

    return Markdown(printable(text), code_theme="ansi_dark", hyperlinks=False)


def code_view(source: str, numbered: bool = False) -> RenderableType:
    from rich.syntax import Syntax

    code = printable(source).rstrip()
    return Syntax(code, "python", theme="ansi_dark", word_wrap=True, line_numbers=numbered)
