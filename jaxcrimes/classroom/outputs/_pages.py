"""The report and the feedback pages. Each is one file, with no script and nothing to fetch."""

from __future__ import annotations

import re

import jinja2
from markupsafe import Markup, escape

from jaxcrimes.records import Verdict
from jaxcrimes.render import printable, screen_html, verdict_view

# The columns that fit in 390 pixels.
_PHONE = 42


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _screen(verdict: Verdict) -> Markup:
    """Laid out twice, since a browser would break the wide one's tables and underlines."""
    wide, narrow = screen_html(verdict_view(verdict)), screen_html(verdict_view(verdict), _PHONE)
    return Markup(f'<div class="on-desktop">{wide}</div><div class="on-phone">{narrow}</div>')


def _made_printable(value: object) -> object:
    return printable(value) if type(value) is str else value


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_made_printable,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(prose=_prose, screen=_screen)


def page(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
