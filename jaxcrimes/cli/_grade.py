from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import checked, say_what_next, show_verdict
from jaxcrimes.cli._session import open_study, print_json, say, typed, warn
from jaxcrimes.cli._timeout_option import timeout_option
from jaxcrimes.course import Kata
from jaxcrimes.records import Verdict, as_points, to_json
from jaxcrimes.render import postponed_views, score_table, show
from jaxcrimes.study import Study, fresh_seed


@click.command("grade")
@click.argument("targets", metavar="[ID or FILE]...", nargs=-1)
@click.option("--track", metavar="NAME", help="Grade the katas of one track.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdicts as JSON.")
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Repeat the inputs of an earlier run."
)
@timeout_option("Seconds allowed for each kata.")
@course_option
def command(
    targets: tuple[str, ...], track: str | None, as_json: bool, seed: int | None, timeout: float
) -> None:
    """Grade some katas, scripts or notebooks, a track, or the whole course.

    A file that has not changed keeps its last verdict, unless a seed is given. The exit status is 0
    only if all of them pass.
    """
    study = open_study()
    answers, left_out = _chosen(study, targets, track)
    reuse, seed = seed is None, fresh_seed() if seed is None else seed
    results: list[tuple[Kata, Verdict]] = []
    for kata, verdict in checked(study, answers, seed, timeout, reuse):
        results.append((kata, verdict))
        if len(answers) > 1 and not as_json and verdict.status != "missing":
            say(f"[{len(results)}/{len(answers)}] kata {kata.id}: {verdict.status}", "dim")
    verdicts = [verdict for _, verdict in results]
    graded = {kata.id for kata, _ in results}
    passed = {verdict.id for verdict in verdicts if verdict.passed}
    partly = {verdict.id: verdict.score for verdict in verdicts}
    short = (
        study.course.short_course_score(passed, partly)
        if graded >= set(study.course.short_course)
        else None
    )
    if as_json:
        seeds = {verdict.seed for verdict in verdicts} - {None}
        unjudged = {verdict.id for verdict in verdicts if not verdict.has_score}
        if short and not unjudged.isdisjoint(short["ids"]):
            short["score"] = None
        print_json(
            seed=seeds.pop() if len(seeds) == 1 else seed,
            score=None if unjudged else as_points(sum(verdict.score for verdict in verdicts)),
            max_score=as_points(sum(verdict.max_score for verdict in verdicts)),
            short_course=short,
            katas=[to_json(v) | {"score": v.score if v.has_score else None} for v in verdicts],
            left_out=[kata.id for kata in left_out],
        )
    elif len(results) == 1 and targets:
        _show_one(study, *results[0], seed)
    else:
        _show_first_failure(study, results, seed)
        rows = [(kata.title, verdict) for kata, verdict in results]
        subtotal = short and len(graded) > len(short["ids"])
        part = (
            (study.course.short_course_name, set(study.course.short_course)) if subtotal else None
        )
        # On a screen, a row for each kata that is not begun would push the failure out of sight.
        show(score_table(rows, part, fold_missing=sys.stdout.isatty()))
        for line in postponed_views([verdict for verdict in verdicts if verdict.passed]):
            show(line)
    for kata in left_out:
        warn(kata.install_advice or "", "Left out:")
    # Where the verdicts go to a file or a program, whoever is watching must still learn of this.
    if as_json or not sys.stdout.isatty():
        doubts = (v.doubt for v in verdicts if v.doubt and not v.has_score)
        for reason in dict.fromkeys(doubt.reason for doubt in doubts):
            warn(reason, "Not graded:")
    sys.exit(0 if all(verdict.passed for verdict in verdicts) else 1)


def waiting_for_packages(katas: Sequence[Kata]) -> list[Kata]:
    """Those to leave out. Never all, since grading nothing would count as a pass."""
    waiting = [kata for kata in katas if kata.install_advice]
    return waiting if len(waiting) < len(katas) else []


def _chosen(
    study: Study, targets: tuple[str, ...], track: str | None
) -> tuple[list[tuple[Kata, Path]], list[Kata]]:
    """What to grade, and the katas that nobody named and that wait for a package."""
    named = study.resolve(targets) if targets else []
    group = () if targets else study.course.katas
    if track is not None:
        group = study.course.track(track).katas
    group = tuple(kata for kata in group if kata not in dict(named))
    left_out = waiting_for_packages(group)
    own = [(kata, study.workspace.file_for(kata)) for kata in group if kata not in left_out]
    return [*named, *own], left_out


def _show_one(study: Study, kata: Kata, verdict: Verdict, seed: int) -> None:
    is_old = verdict.seed not in (None, seed)
    origin = f"unchanged since seed {verdict.seed}" if is_old else f"seed {seed}"
    say(f"{kata.heading} ({'recorded inputs' if kata.is_recorded else origin})\n", "bold")
    show_verdict(verdict)
    say_what_next(study, kata, verdict)


def _show_first_failure(study: Study, results: list[tuple[Kata, Verdict]], seed: int) -> None:
    unsolved = [(kata, verdict) for kata, verdict in results if not verdict.passed]
    started = [(kata, verdict) for kata, verdict in unsolved if verdict.status != "missing"]
    say()
    if started:
        _show_one(study, *started[0], seed)
    elif unsolved:
        say(f"Next: {typed('kata', unsolved[0][0].id)}")
    else:
        say("All passed.", "bold green")
    say()
