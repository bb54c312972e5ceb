from __future__ import annotations

import shlex
import sys
import textwrap
from pathlib import Path

import click

from jaxcrimes.cli._class import chosen_katas, counted, katas_option, timeout_option
from jaxcrimes.cli._course_option import course_folder, course_option
from jaxcrimes.cli._session import chosen_course, say, typed
from jaxcrimes.course import (
    DRILLS_FOLDER,
    HIDDEN_CASES,
    Course,
    load_course,
    load_drills,
    record_outcomes,
)
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.records import in_points
from jaxcrimes.render import short_path
from jaxcrimes.study import run_drill

_pack_argument = click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path)
)


def _pack(folder: Path | None) -> Course:
    """The one named, else that of `--course`, else the one that we are in, else the built-in."""
    if folder is not None and not (folder / "course.toml").is_file():
        cause = f"{folder} is not a kata pack: it has no course.toml."
        raise UsageError(cause, "Give the folder that holds it, or see `jaxcrimes author new`.")
    if folder is None and course_folder() is None:
        places = (Path.cwd(), *Path.cwd().parents)
        folder = next((place for place in places if (place / "course.toml").is_file()), None)
    return load_course(folder) if folder else chosen_course()


@click.group("author")
@course_option
def command() -> None:
    """Write your own katas."""


@command.command("new")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@course_option
def _new(folder: Path) -> None:
    """Start a kata pack, with one working kata to copy."""
    from jaxcrimes.authoring import start_pack

    (kata,) = start_pack(folder).katas
    say(f"Started a pack in {folder}. Its first kata is in {folder / kata.folder.name}.")
    say(f"Next: make that kata your own, then run {typed('author', 'check', str(folder))}")


@command.command("add")
@click.argument("folder", metavar="PACK", type=click.Path(path_type=Path))
@click.argument("source", metavar="SOLUTION", type=click.Path(path_type=Path))
@click.option("--name", metavar="NAME", help="What students' files are called, less `.py`.")
@timeout_option
@course_option
def _add(folder: Path, source: Path, name: str | None, timeout: float) -> None:
    """Make a problem from your solution, a script or a notebook, and grade that once.

    PACK is created if need be. Run it again after an edit: what you changed in the pack is kept.
    """
    from jaxcrimes.authoring import add_problem, mistakes_in

    added = add_problem(folder, source, name)
    done = (
        f"Added {added.katas[0].file} to" if added.is_new else f"Updated {added.katas[0].file} in"
    )
    say(f"{done} {folder}:")
    for kata in added.katas:
        say(f"  Kata {kata.id}, `{kata.function}`: {in_points(kata.points)}")
        for part in kata.written:
            say(f"  {part.title}, marked by hand: {in_points(part.points)}")
    for path in added.backups:
        say(f"Set aside, since the solution has replaced it: {short_path(str(path))}", "yellow")
    for warning in added.solution.warnings:
        say(warning, "yellow")
    if found := "\n".join(mistakes_in(added, timeout)):
        raise UserError(found, "Correct it, and run this command again.")
    say(f"Next: {typed('author', 'check', str(folder))}")


@command.command("check")
@_pack_argument
@katas_option
@click.option(
    "--seeds",
    default=6,
    show_default=True,
    type=click.IntRange(1, 10_000),
    metavar="N",
    help="Seeds for each model answer. The other files get half as many.",
)
@timeout_option
@course_option
def _check(folder: Path | None, katas: str | None, seeds: int, timeout: float) -> None:
    """Prove that starters fail for their crime, answers pass, and attempts get their verdict.

    Without DIR it checks the pack that you are in. The exit status is 0 only if it is sound.
    """
    from jaxcrimes.authoring import check_pack

    course = _pack(folder)
    course.require_oracles("check the katas")
    chosen = chosen_katas(course, katas)
    say(f"Checking {counted(len(chosen), 'kata')} in {course.folder}")
    mistakes = 0
    for step in check_pack(course, chosen, range(seeds), timeout):
        mistakes += len(step.mistakes)
        if step.kata and step.mistakes:
            say(f"Kata {step.kata.id}: {counted(len(step.mistakes), 'mistake')}", "bold red")
        elif step.kata and (advice := step.kata.install_advice):
            say(f"Kata {step.kata.id}: not graded. {advice}", "yellow")
        elif step.kata:
            say(f"Kata {step.kata.id}: sound ({counted(step.gradings, 'grading')})", "green")
        for mistake in step.mistakes:
            message = textwrap.indent(mistake.message, "    ").lstrip()
            say(f"  {short_path(str(mistake.file))}: {message}")
    if mistakes:
        say(f"Found {counted(mistakes, 'mistake')}. Correct the pack, and check it again.", "bold")
        sys.exit(1)
    if any(kata.install_advice for kata in chosen):
        say("No mistake was found, but not every kata could be graded.", "bold yellow")
    else:
        sound = "The pack is sound." if chosen == course.katas else "Those katas are sound."
        say(sound, "bold green")


@command.command("drills")
@_pack_argument
@course_option
def _drills(folder: Path | None) -> None:
    """Run a pack's new and edited drills, and record what they do."""
    pack = _pack(folder).folder
    if not (drills := load_drills(pack, must_be_recorded=False)):
        raise UserError(f"{pack} has no drills.", f"Put each in {DRILLS_FOLDER}/CRIME/NAME.py.")
    outcomes = {drill: drill.outcome for drill in drills if drill.outcome}
    for drill in (each for each in drills if each not in outcomes):
        if missing := drill.missing_packages:
            raise UserError(f"`{drill.id}` imports {missing[0]}, which is absent.", "Install it.")
        outcomes[drill] = run_drill(drill).outcome
        record_outcomes(pack, outcomes)
        say(f"{drill.id}: {outcomes[drill]}")
    record_outcomes(pack, {drill: outcomes[drill] for drill in drills})
    say(f"The outcomes of {counted(len(drills), 'drill')} are recorded.", "bold green")


@command.command("handout")
@_pack_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new folder for the copy, or an earlier handout to refresh.",
)
@course_option
def _handout(folder: Path | None, out: Path) -> None:
    """Copy a pack for students, with recorded results in the place of its oracles.

    Model answers, attempts, hidden cases, rubrics and last hints stay behind too. Given an earlier
    handout, it replaces the pack's files in it and leaves all others alone.
    """
    from jaxcrimes.authoring import write_handout

    course = _pack(folder)
    handout = write_handout(course, out)
    done = "Wrote" if handout.replaced is None else f"Replaced version {handout.replaced} in"
    say(f"{done} {out}: version {course.version} of the pack.")
    say("It has the inputs and results of the visible cases, and no oracle.")
    say("It has no model answers, attempts, hidden cases, rubrics, last hints or afterwords.")
    only_in_class = {
        **{f"The check `{key}` runs": ids for key, ids in handout.postponed.items()},
        "Hidden cases run": [k.id for k in course.katas if (k.folder / HIDDEN_CASES).exists()],
        "The model's earlier functions stand in": [k.id for k in course.katas if k.earlier],
    }
    for what, ids in only_in_class.items():
        if ids:
            katas = f"{'katas' if ids[1:] else 'kata'} {', '.join(ids)}"
            say(f"{what} only when the class is graded: {katas}.", "yellow")
    if handout.regraded:
        say(f"Students should grade these katas again: {', '.join(handout.regraded)}.")
    if handout.regraded and handout.replaced == course.version:
        advice = "Raise `version` in course.toml, so that students can tell the two apart."
        say(f"The grading has changed, and the version has not. {advice}", "yellow")
    for path in handout.backups:
        say(f"Kept a file that may have been edited: {short_path(str(path))}")
    refused = handout.extras.refused
    for remark, paths, style in (
        ("Also left out, since students do not need it", handout.extras.left_out, ""),
        ("Handed out for a brief, a starter or a drill", handout.extras.going, ""),
        ("Check that this holds no secret, since a spec uses it", handout.extras.shared, "yellow"),
        ("Kept back as a secret, though a starter or drill uses it", refused, "yellow"),
        ("Removed, though students may have seen it", handout.taken_back, "yellow"),
    ):
        for path in paths:
            say(f"{remark}: {short_path(str(path))}", style)
    if refused:
        say("If that holds no secret, link to it from the brief. Or else split it.", "yellow")
    if any(path.name == "spec.py" for path in handout.taken_back):
        say("The earlier handout had the oracles, and copies of it still do.", "bold yellow")
    if course.requirements:
        say(f"Students also need: pip install {shlex.join(course.requirements)}")
    say("Students use it by adding `--course` and its folder to any command.")
