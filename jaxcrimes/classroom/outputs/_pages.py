"""The report and the feedback pages. Each is one file, with no script and nothing to fetch."""

from __future__ import annotations

import re
import shlex

import jinja2
from markupsafe import Markup, escape

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course import Course
from jaxcrimes.records import Verdict
from jaxcrimes.render import printable, screen_html, verdict_view


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _screen(verdict: Verdict) -> Markup:
    return Markup(screen_html(verdict_view(verdict)))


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


def grade_command(course: Course, seed: int, folder: str | None = None) -> str:
    """What a student types to grade a file on the same inputs. `folder` stands for their pack."""
    if folder is None:
        folder = pack_folder_name(course)
    return shlex.join(
        ["jaxcrimes", "grade", "FILE", "--seed", str(seed)] + ["--course", folder] * bool(folder)
    )


def pack_folder_name(course: Course) -> str:
    """Empty for the built-in course. The rest of the path is the instructor's own business."""
    return (
        "" if course.folder.resolve() == bundled_folder("katas").resolve() else course.folder.name
    )


def page(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
