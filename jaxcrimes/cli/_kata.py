from __future__ import annotations

import click

from jaxcrimes.cli._feedback import checked, say_what_next, show_verdict
from jaxcrimes.cli._session import course_option, open_study, say, typed
from jaxcrimes.render import markdown_view, short_path, show
from jaxcrimes.study import fresh_seed


@click.command("kata")
@click.argument("kata_id", metavar="[ID]", required=False)
@course_option
def command(kata_id: str | None) -> None:
    """Open a kata: show its brief, create its file and check it.

    ID is a number such as 3, or a crime such as loops. Without one, the first unsolved kata opens.
    A file that exists already is never overwritten.
    """
    from jaxcrimes.grading import DEFAULT_TIMEOUT

    study = open_study()
    kata = study.first_unsolved() if kata_id is None else study.course.kata(kata_id)
    if kata is None:
        say(f"Every kata is solved. See your score with {typed('grade')}.", "bold green")
        return
    created, path = study.open(kata), study.workspace.file_for(kata)
    say(f"{kata.heading}\n", "bold")
    show(markdown_view(kata.brief))
    say(f"\n{'Created' if created else 'Your file is'} {short_path(str(path))}\n")
    ((_, verdict),) = checked(study, [(kata, path)], fresh_seed(), DEFAULT_TIMEOUT, reuse=True)
    show_verdict(verdict)
    say_what_next(study, kata, verdict)
