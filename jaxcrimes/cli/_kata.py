from __future__ import annotations

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import (
    announce_core,
    checked,
    say_heading,
    say_nothing_is_left,
    say_what_next,
    show_verdict,
)
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.cli._timeout_option import timeout_option
from jaxcrimes.render import markdown_view, primer_view, short_path, show
from jaxcrimes.study import fresh_seed


@click.command("kata")
@click.argument("kata_id", metavar="[ID]", required=False)
@timeout_option("Seconds allowed for each check.")
@course_option
def command(kata_id: str | None, timeout: float) -> None:
    """Open a kata: show its brief, create its file and check it.

    ID is a number such as 3, or a crime such as loops. Without one, the first unsolved kata opens,
    in the order of the tracks. A file that exists already is never overwritten.
    """
    study = open_study()
    kata = study.first_unsolved() if kata_id is None else study.course.kata(kata_id)
    if kata is None:
        say_nothing_is_left(study)
        return
    created, path = study.open(kata), study.workspace.file_for(kata)
    if kata_id is None:
        announce_core(study)
    if primer := study.course.primer_before(kata):
        show(primer_view(primer))
        say()
    say_heading(study, kata)
    show(markdown_view(kata.brief))
    say(f"\n{'Created' if created else 'Your file is'} {short_path(str(path))}\n")
    if advice := kata.install_advice:
        say(advice, "bold yellow")
        if following := study.first_unsolved(kata):
            say(f"Or go on without it: {typed('kata', following.id)}")
        return
    ((_, verdict),) = checked(study, [(kata, path)], fresh_seed(), timeout, reuse=True)
    show_verdict(verdict)
    say_what_next(study, kata, verdict)
    if primer and not verdict.passed:
        say(f"New topic: read the primer above first, or with {typed('explain', primer.name)}.")
