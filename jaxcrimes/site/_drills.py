"""The drills on a crime's page. `drills.js` marks them; without it the answer still unfolds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from jaxcrimes.course import Drill
from jaxcrimes.site import _markdown as md

_CHOICES = {"runs": "It runs", "raises": "It raises", "silent": "It is silently wrong or slow"}


def drill_section(drills: Sequence[Drill]) -> Iterator[str]:
    if drills:
        yield "## Drills"
        slug = drills[0].crime.slug
        yield f"Predict what each does, here or with `jaxcrimes drill {slug}`."
    for number, drill in enumerate(drills, start=1):
        code = md.fence("{code-block} python", drill.source, linenos=" ")
        answer = md.folded("The answer", md.plain(f"{drill.outcome} {drill.explanation}"))
        form = md.fence("{raw} html", _form(drill, number))
        yield md.fence("{container} drill", md.join(code, form, answer))


def _form(drill: Drill, number: int) -> str:
    assert drill.outcome
    choices = "".join(
        f'<label><input type="radio" name="kind" value="{kind}" required> {words}</label>'
        for kind, words in _CHOICES.items()
    )
    last = drill.source.count("\n")
    return (
        f'<form class="no-search" data-kind="{drill.outcome.kind}" '
        f'data-line="{" ".join(drill.outcome.right_lines)}">'
        f"<fieldset><legend>Drill {number}: what happens?</legend>{choices}</fieldset>"
        f'<label>On line <input type="number" name="line" min="1" max="{last}" required></label> '
        '<button>Check</button> <output aria-live="polite"></output></form>'
    )
