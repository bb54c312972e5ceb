"""What the HTML pages share. Each is one file, with no script and nothing to fetch."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from jaxcrimes.render._text import printable

if TYPE_CHECKING:
    import jinja2


def page_templates(package: str) -> jinja2.Environment:
    """Those in the package's folder `templates`, which may extend `base.html`."""
    # Importing these would slow every command that writes no page.
    import jinja2
    from markupsafe import Markup, escape

    def prose(text: str) -> Markup:
        return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))

    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, __package__)]),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["prose"] = prose
    return templates
