"""The page of errors, and the table with which the search page recognises a pasted message."""

from __future__ import annotations

import itertools
import json

from jaxcrimes.crimes import TRACEBACK_FORMAT, known_errors
from jaxcrimes.site import _markdown as md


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
            links = ", ".join(f"[{crime.title}]({crime.slug}.md)" for crime in error.crimes)
            blocks += [
                md.output(error.section.says) if error.section.says else "",
                f"{error.section.meaning} See: {links}.",
            ]
    return md.join(*blocks)


def search_table() -> str:
    """A script for `error-search.js` to read, since a page on disk cannot fetch JSON."""
    rows = [
        {
            "pattern": error.pattern,
            "clues": error.clues,
            "needsJax": error.section.needs_jax,
            "tellingClass": error.section.exception if error.is_told_by_class else None,
            "meaning": f"{error.section.meaning} {error.section.fix}".replace("`", "").strip(),
            "pages": [[crime.heading, f"crimes/{crime.slug}.html"] for crime in error.crimes],
        }
        for error in known_errors()
        if error.pattern
    ]
    tables = {"KNOWN_ERRORS": rows, "TRACEBACK_FORMAT": TRACEBACK_FORMAT}
    return "".join(f"const {name} = {json.dumps(table)};\n" for name, table in tables.items())
