"""`jaxcrimes list`: the course and the learner's progress."""

from __future__ import annotations

import click
from rich import box
from rich.table import Table

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import (
    announce_absent_packages,
    announce_changed_starter,
    announce_core,
)
from jaxcrimes.cli._session import open_study, print_json, say, typed
from jaxcrimes.render import prose, show, status_text
from jaxcrimes.study import Study


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the katas as JSON.")
@course_option
def command(as_json: bool) -> None:
    """Show the course and your progress."""
    study = open_study()
    course = study.course
    statuses = {kata: study.progress.status(kata) for kata in course.katas}
    passed = {kata.id for kata, status in statuses.items() if status == "passed"}
    if as_json:
        katas = [
            {
                "id": kata.id,
                "title": kata.title,
                "crime": kata.crime_slug,
                "function": kata.function,
                "file": str(study.workspace.file_for(kata)),
                "status": status,
                "track": track.name if (track := course.track_of(kata)) else None,
            }
            for kata, status in statuses.items()
        ]
        tracks = [
            {
                "name": track.name,
                "title": track.title,
                "core": track.is_core,
                "ids": [kata.id for kata in track.katas],
            }
            for track in course.tracks
        ]
        print_json(katas=katas, short_course=course.short_course_score(passed), tracks=tracks)
        return
    say(f"{course.title}\n", "bold")
    show(course_table(study))
    say(f"\n{len(passed)} of {len(statuses)} passed.")
    if short := course.short_course_score(passed):
        count = len(passed.intersection(course.short_course))
        points = f"{short['score']}/{short['max_score']} points"
        say(f"{course.short_course_name}: {count} of {len(short['ids'])} passed, {points}.")
    if core := course.core:
        say(f"{core.title}: {sum(map(study.has_passed, core.katas))} of {len(core.katas)} passed.")
    announce_core(study)
    if "unchecked" in statuses.values():
        say("Unchecked: the file has changed, or a fault that was not yours left it unjudged.")
    for kata in course.katas:
        announce_changed_starter(study, kata)
    announce_absent_packages(study)
    if following := study.first_unsolved():
        say(f"Next: {typed('kata', following.id)}")


def course_table(study: Study) -> Table:
    table = Table("Kata", "Title", "Crime", "Status", box=box.SIMPLE, show_edge=False)
    for track in study.course.sections:
        statuses = {kata: study.progress.status(kata) for kata in track.katas}
        if track.title:
            done = f"{list(statuses.values()).count('passed')} of {len(statuses)}"
            table.add_row(
                "",
                prose(f"{track.title} ({track.name})" if track.name else track.title),
                "",
                done,
                style="bold",
            )
        for kata, status in statuses.items():
            shown = prose("not started", "dim") if status == "missing" else status_text(status)
            if status != "passed" and kata.install_advice:
                shown = prose("needs a package", "yellow")
            crime = "several" if kata.is_capstone and kata.crime else kata.crime_slug or ""
            table.add_row(kata.id, prose(kata.title), crime, shown)
        table.add_section()
    return table
