"""The page of errors, and the table with which the search page recognises a pasted message."""

from __future__ import annotations

import json
import textwrap
from concurrent.futures import Future

from jaxcrimes.crimes import known_errors
from jaxcrimes.site import _markdown as md
from jaxcrimes.site._examples import Examples, Outcome

# One process runs them all, and prints what each one raises.
_PROGRAM = """
import json
import jax, jax.export, jax.numpy as jnp, numpy as np
from jax import lax

for source in {sources!r}:
    try:
        exec(source, dict(jax=jax, jnp=jnp, lax=lax, np=np, x=jnp.ones(3)))
        print(json.dumps(""))
    except Exception as error:
        print(json.dumps(f"{{type(error).__name__}}: {{error}}".splitlines()[0][:150]))
"""


def raise_each(examples: Examples) -> Future[Outcome]:
    return examples.run(_PROGRAM.format(sources=[error.example for error in known_errors()]))


def error_page(outcome: Outcome) -> str:
    blocks = [
        "# Error index",
        "Paste your message into the search box, or find it here. Most errors have more than one "
        "cause; [`jaxcrimes run`](../diagnosing.md) tells you which is yours.",
    ]
    messages = [json.loads(line) for line in outcome.output.splitlines() if line.startswith('"')]
    for error, message in zip(known_errors(), messages, strict=True):
        if f"## {error.exception}" not in blocks:
            blocks.append(f"## {error.exception}")
        if message:
            blocks.append(md.output(textwrap.shorten(message, 140, placeholder=" ...")))
        links = ", ".join(f"[{crime.title}]({crime.slug}.md)" for crime in error.crimes)
        blocks.append(f"{error.meaning} See: {links}.")
    return md.join(*blocks)


def search_table() -> str:
    """A script for `error-search.js` to read, since a page on disk cannot fetch JSON."""
    rows = [
        {
            "pattern": error.pattern,
            "meaning": error.meaning.replace("`", ""),
            "pages": [[crime.heading, f"crimes/{crime.slug}.html"] for crime in error.crimes],
        }
        for error in known_errors()
    ]
    return f"const KNOWN_ERRORS = {json.dumps(rows)};\n"
