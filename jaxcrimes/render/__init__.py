"""Records, as a terminal shows them. Users' text is never read as markup or as control codes."""

from jaxcrimes.render._findings import finding_view
from jaxcrimes.render._html import screen_html
from jaxcrimes.render._text import (
    code_view,
    markdown_view,
    new_console,
    printable,
    prose,
    short_path,
    show,
)
from jaxcrimes.render._verdicts import score_table, status_text, verdict_view

__all__ = [
    "code_view",
    "finding_view",
    "markdown_view",
    "new_console",
    "printable",
    "prose",
    "score_table",
    "screen_html",
    "short_path",
    "show",
    "status_text",
    "verdict_view",
]
