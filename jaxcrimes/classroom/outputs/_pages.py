"""The report and the feedback pages. None has a script, or fetches from the network."""

from __future__ import annotations

from markupsafe import Markup

from jaxcrimes.classroom.outputs._marking import attachment_path, image_url, to_mark
from jaxcrimes.records import Verdict
from jaxcrimes.render import page_templates, screen_html, verdict_view

# The columns that fit in 390 pixels.
_PHONE = 42


def _screen(verdict: Verdict) -> Markup:
    """Laid out twice, since a browser would break the wide one's tables and underlines."""
    wide, narrow = screen_html(verdict_view(verdict)), screen_html(verdict_view(verdict), _PHONE)
    return Markup(f'<div class="on-desktop">{wide}</div><div class="on-phone">{narrow}</div>')


_TEMPLATES = page_templates(__package__)
_TEMPLATES.filters["screen"] = _screen
_TEMPLATES.globals |= {
    "to_mark": to_mark,
    "image_url": image_url,
    "attachment_path": attachment_path,
}


def page(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
