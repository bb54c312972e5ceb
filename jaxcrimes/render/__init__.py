"""Records, as a terminal shows them. Users' text is never read as markup or as control codes."""

from jaxcrimes.render._capture import screen_html, screen_text
from jaxcrimes.render._course import CORE_IS_DONE, answers_view, primer_view, progress_bar
from jaxcrimes.render._diagnosis import report_view, unexplained_view
from jaxcrimes.render._findings import diagnosis_view, earlier_findings_view, finding_view
from jaxcrimes.render._own_failure import not_judged, own_failure
from jaxcrimes.render._pages import page_templates
from jaxcrimes.render._profile import profile_view
from jaxcrimes.render._profile_page import profile_page
from jaxcrimes.render._text import (
    code_view,
    markdown_view,
    new_console,
    printable,
    prose,
    short_path,
    show,
)
from jaxcrimes.render._trace import brief_trace_view, trace_view
from jaxcrimes.render._verdicts import postponed_views, score_table, status_text, verdict_view

__all__ = [
    "CORE_IS_DONE",
    "answers_view",
    "brief_trace_view",
    "code_view",
    "diagnosis_view",
    "earlier_findings_view",
    "finding_view",
    "markdown_view",
    "new_console",
    "not_judged",
    "own_failure",
    "page_templates",
    "postponed_views",
    "primer_view",
    "printable",
    "profile_page",
    "profile_view",
    "progress_bar",
    "prose",
    "report_view",
    "score_table",
    "screen_html",
    "screen_text",
    "short_path",
    "show",
    "status_text",
    "trace_view",
    "unexplained_view",
    "verdict_view",
]
