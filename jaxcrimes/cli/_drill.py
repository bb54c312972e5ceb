"""`jaxcrimes drill`: predict what a short program does, and then see it."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

import click
from rich.padding import Padding
from rich.text import Text

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import open_study, print_json, say, typed, warn
from jaxcrimes.course import Drill, load_drills
from jaxcrimes.crimes import look_up
from jaxcrimes.errors import UserError
from jaxcrimes.render import code_view, printable, prose, show
from jaxcrimes.study import DrillRun, DrillSchedule, run_drill

_CHOICES = {"1": "runs", "2": "raises", "3": "silent"}
_QUESTION = "What happens? 1 it runs, 2 it raises, 3 it is silently wrong or slow (q quits)"


@click.command("drill")
@click.argument("name", metavar="[CRIME]", required=False)
@click.option(
    "--count",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many to ask. The default is 10, or as many as there are.",
)
@click.option("--json", "as_json", is_flag=True, help="List the drills with their answers.")
@course_option
def command(name: str | None, count: int | None, as_json: bool) -> None:
    """Predict whether a short program runs, raises or is silently wrong.

    About a third of them only look guilty. Those that you miss come back sooner.
    """
    study, crime = open_study(), look_up(name)[0][0] if name else None
    drills = [each for each in load_drills(study.course.folder) if crime in (None, each.crime)]
    if as_json:
        return print_json(drills=[_listed(drill) for drill in drills])
    if not (ready := [drill for drill in drills if not drill.missing_packages]):
        raise _nothing_to_ask(drills)
    schedule = DrillSchedule(study.workspace, study.course.name, warn)
    count = count or min(len(ready), 10)
    marks: list[bool] = []
    with ThreadPoolExecutor(1) as pool:
        while len(marks) < count:
            drill = schedule.next_of(ready)
            say(f"Drill {len(marks) + 1} of {count}\n", "bold")
            # It runs while the learner thinks.
            if (was_right := _ask(drill, pool.submit(run_drill, drill))) is None:
                break
            schedule.record(drill, was_right)
            marks.append(was_right)
    again = typed("drill", *([crime.slug] if crime else []))
    return say(f"{sum(marks)} of {len(marks)} right. For more: {again}")


def _listed(drill: Drill) -> dict[str, object]:
    assert drill.outcome
    return {
        "id": drill.id,
        "crime": drill.crime.slug,
        "source": drill.source,
        "outcome": drill.outcome.kind,
        "line": drill.outcome.line,
        "exception": drill.outcome.exception,
        "explanation": drill.explanation,
    }


def _nothing_to_ask(drills: list[Drill]) -> UserError:
    if packages := sorted({package for drill in drills for package in drill.missing_packages}):
        return UserError("These drills need more packages.", f"`pip install {' '.join(packages)}`")
    return UserError("This pack has no such drills.", "Leave out `--course` for the built-in ones.")


def _ask(drill: Drill, running: Future[DrillRun]) -> bool | None:
    """Whether the learner was right, or None if they have had enough."""
    show(code_view(drill.source, numbered=True))
    say()
    if (choice := _answer(_QUESTION, [*_CHOICES, *_CHOICES.values()])) is None:
        return None
    kind, line = _CHOICES.get(choice, choice), None
    numbers = [str(number) for number in range(1, drill.source.count("\n") + 1)]
    if kind != "runs" and (line := _answer("On which line?", numbers)) is None:
        return None
    run = running.result()
    # Without a capability, or on a busy machine, a crime goes unseen, and the record knows better.
    coverage = run.diagnosis.coverage
    is_partial = run.diagnosis.failed_rules or (coverage and coverage.without)
    trusts_record = is_partial or drill.crime.is_measured
    outcome = drill.outcome if trusts_record and drill.outcome else run.outcome
    is_right = kind == outcome.kind and (not outcome.right_lines or line in outcome.right_lines)
    verdict = "Right." if is_right else "Not that line." if kind == outcome.kind else "No."
    say(f"\n{verdict} {outcome}", "bold green" if is_right else "bold red")
    if run.printed.strip():
        say("It printed:")
        show(Padding.indent(Text(printable(run.printed.rstrip())), 4))
    show(prose(drill.explanation))
    say(f"{drill.crime.heading}: {typed('explain', drill.crime.slug)}\n", "dim")
    return is_right


def _answer(question: str, choices: list[str]) -> str | None:
    while True:
        try:
            typed_in = input(f"{question} ").strip().lower()
        except EOFError:
            typed_in = "q"
            say()
        if typed_in in choices:
            return typed_in
        if typed_in in ("q", "quit"):
            return None
        numbers = [choice for choice in choices if choice.isdigit()]
        say(f"Type a number from {numbers[0]} to {numbers[-1]}, or q to quit.")
