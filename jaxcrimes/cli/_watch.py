"""`jaxcrimes watch`: checks a kata on every save."""

from __future__ import annotations

import contextlib
import signal

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import say_nothing_is_left
from jaxcrimes.cli._session import open_study
from jaxcrimes.cli._timeout_option import timeout_option


@click.command("watch")
@click.argument("kata_id", metavar="[ID]", required=False)
@timeout_option("Seconds allowed for each check.")
@course_option
def command(kata_id: str | None, timeout: float) -> None:
    """Check a kata again on every save.

    Single keys give a hint (h), the trace (t), the brief (b), its primer (p), the next kata (n),
    the list (l), a reset (r) and, after a pass, the model answer (s); q quits. Without an ID it
    starts at the first unsolved kata and follows whichever file you save.

    Off a terminal, each check ends with the line "kata ID: passed" or "kata ID: failed".
    """
    from jaxcrimes.cli._watch_screen import WatchScreen
    from jaxcrimes.grading import Grader
    from jaxcrimes.study._compiled import compiled_folder
    from jaxcrimes.study._watch import Watch

    study = open_study()
    kata = study.first_unsolved() if kata_id is None else study.course.kata(kata_id)
    if kata is None:
        say_nothing_is_left(study)
        return
    # Being told to stop should restore the terminal, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    grader = Grader(
        timeout, one_author=True, spare_core=True, in_a_row=True, compiled=compiled_folder()
    )
    with contextlib.suppress(KeyboardInterrupt), grader:
        WatchScreen(study, grader, Watch(study, grader, kata, follow=kata_id is None)).run()
