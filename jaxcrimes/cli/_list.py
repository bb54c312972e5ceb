from __future__ import annotations

import click
from rich import box
from rich.table import Table

from jaxcrimes.cli._session import course_option, open_study, print_json, say, typed
from jaxcrimes.render import prose, show, status_text


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the katas as JSON.")
@course_option
def command(as_json: bool) -> None:
    """Show the course and your progress."""
    study = open_study()
    statuses = {kata: study.progress.status(kata) for kata in study.course.katas}
    if as_json:
        print_json(
            katas=[
                {
                    "id": kata.id,
                    "title": kata.title,
                    "crime": kata.crime.slug,
                    "function": kata.function,
                    "file": str(study.workspace.file_for(kata)),
                    "status": status,
                }
                for kata, status in statuses.items()
            ]
        )
        return
    table = Table("Kata", "Title", "Crime", "Status", box=box.SIMPLE, show_edge=False)
    for kata, status in statuses.items():
        shown = prose("not started", "dim") if status == "missing" else status_text(status)
        table.add_row(kata.id, prose(kata.title), kata.crime.slug, shown)
    say(f"{study.course.title}\n", "bold")
    show(table)
    say(f"\n{list(statuses.values()).count('passed')} of {len(statuses)} passed.")
    if following := study.first_unsolved():
        say(f"Next: {typed('kata', following.id)}")
