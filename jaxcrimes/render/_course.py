"""A primer, how far a learner is, and their answer beside the model's."""

from __future__ import annotations

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from jaxcrimes.course import Primer
from jaxcrimes.render._text import code_view, markdown_view, prose

CORE_IS_DONE = "The core is done. The rest is practice, by topic, in any order."
_BAR_WIDTH = 32


class _ProgressBar:
    def __init__(self, passed: int, total: int) -> None:
        self._passed, self._total = passed, total

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        done, left = ("#", "-") if options.ascii_only else ("█", "░")
        filled = _BAR_WIDTH * self._passed // self._total
        bar = (done * filled, "green"), (left * (_BAR_WIDTH - filled), "dim")
        yield Text.assemble(*bar, f" {self._passed}/{self._total} passed")


def progress_bar(passed: int, total: int) -> RenderableType:
    return _ProgressBar(passed, total)


def primer_view(primer: Primer) -> RenderableType:
    return Group(
        prose(primer.heading, "bold"),
        markdown_view(primer.before),
        "",
        code_view(primer.example.replace("\n\n\n", "\n\n")),
        "",
        markdown_view(primer.after),
        prose(f"JAX's docs: {primer.docs}", "dim"),
    )


def answers_view(own: str, model: str) -> RenderableType:
    table = Table(box=box.MINIMAL, expand=True, show_edge=False)
    table.add_column("Your answer", ratio=1)
    table.add_column("Model answer", ratio=1)
    table.add_row(code_view(own), code_view(model))
    return table
