"""The page of errors, and the table with which the search page recognises a pasted message."""

from __future__ import annotations

import itertools
import json

from jaxcrimes.crimes import known_errors
from jaxcrimes.site import _markdown as md


def error_page() -> str:
    blocks = [
        "# Error index",
        "Paste your message into the search box, or find it here. Many errors have more than one "
        "cause; [`jaxcrimes run`](../diagnosing.md) tells you which is yours.",
    ]
    by_name = sorted(known_errors(), key=lambda error: error.exception)
    for name, errors in itertools.groupby(by_name, lambda error: error.exception):
        blocks.append(f"## {name}")
        for error in errors:
            links = ", ".join(f"[{crime.title}]({crime.slug}.md)" for crime in error.crimes)
            blocks += [
                md.output(error.says) if error.says else "",
                f"{error.meaning} See: {links}.",
            ]
    return md.join(*blocks)


def search_table() -> str:
    """A script for `error-search.js` to read, since a page on disk cannot fetch JSON."""
    rows = [
        {
            "pattern": error.pattern,
            "namePattern": error.name_pattern,
            "meaning": f"{error.meaning} {error.fix}".replace("`", "").strip(),
            "pages": [[crime.heading, f"crimes/{crime.slug}.html"] for crime in error.crimes],
        }
        for error in known_errors()
    ]
    return f"const KNOWN_ERRORS = {json.dumps(rows)};\n"
