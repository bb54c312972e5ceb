"""The page of errors, and the table with which the search page recognises a pasted message."""

from __future__ import annotations

import itertools
import json

from docutils.nodes import make_id

from jaxcrimes.crimes import TRACEBACK_FORMAT, Crime, ErrorSection, KnownError, known_errors
from jaxcrimes.site import _markdown as md


def entry_id(crime: Crime, section: ErrorSection) -> str:
    """The anchor of a message's entry on its crime's page."""
    return make_id(f"{crime.slug} {section.exception} {section.says}")


def error_page() -> str:
    blocks = [
        "# Error index",
        "Paste your whole traceback into the search box, or find it here. Many errors have more "
        "than one cause; [`jaxcrimes run`](../diagnosing.md) tells you which is yours.",
    ]
    by_name = sorted(known_errors(), key=lambda error: error.section.exception)
    for name, errors in itertools.groupby(by_name, lambda error: error.section.exception):
        blocks.append(f"## {name}")
        for error in errors:
            links = ", ".join(
                f"[{crime.title}]({_anchor(error, crime) or crime.slug + '.md'})"
                for crime in error.crimes
            )
            blocks += [
                md.output(error.section.says) if error.section.says else "",
                f"{error.section.meaning} See: {links}.",
            ]
    return md.join(*blocks)


def _anchor(error: KnownError, crime: Crime) -> str:
    """Only the first of an error's crimes has its entry, and only if the message is known."""
    has_entry = error.section.says and crime == error.crimes[0]
    return f"#{entry_id(crime, error.section)}" if has_entry else ""


def search_table() -> str:
    """A script for `error-search.js` to read, since a page on disk cannot fetch JSON."""
    rows = [
        {
            "pattern": error.pattern,
            "clues": error.clues,
            "needsJax": error.section.needs_jax,
            "tellingClass": error.section.exception if error.is_told_by_class else None,
            "meaning": f"{error.section.meaning} {error.section.fix}".strip(),
            "says": error.section.says and f"{error.section.exception}: {error.section.says}",
            "pages": [
                [crime.heading, f"crimes/{crime.slug}.html", _anchor(error, crime)]
                for crime in error.crimes
            ],
        }
        for error in known_errors()
        if error.pattern
    ]
    tables = {"KNOWN_ERRORS": rows, "TRACEBACK_FORMAT": TRACEBACK_FORMAT}
    return "".join(f"const {name} = {json.dumps(table)};\n" for name, table in tables.items())
