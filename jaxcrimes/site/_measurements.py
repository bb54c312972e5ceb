"""Checks that an example shows what its page says: a number that changes, or a printed value."""

from __future__ import annotations

import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from jaxcrimes.crimes import Crime
from jaxcrimes.profile_records import PART_NAMES, Profile, bytes_text, seconds_text
from jaxcrimes.site import _markdown as md
from jaxcrimes.site._examples import Examples, Outcome

# A busy machine can spoil one timing.
_ATTEMPTS = 3
_LEAST_SECONDS_SHOWN = 0.01


@dataclass(frozen=True)
class _Measure:
    """It must be `factor` times as large for the example in the role `larger` as for the other."""

    read: Callable[[Outcome], float]
    factor: float
    larger: str = "buggy"


def _traces(outcome: Outcome) -> float:
    lines = outcome.trace.lines if outcome.trace else ()
    return max((line.runs for line in lines if line.counted), default=0)


def _work_seconds(outcome: Outcome) -> float:
    # Imports are the same for both, and take long enough to hide a gain on a busy machine.
    return outcome.profile.seconds - outcome.profile.parts["importing"] if outcome.profile else 0


_MEASURES = {
    "time": _Measure(_work_seconds, 1.5),
    "compile time": _Measure(lambda run: run.profile.parts["compiling"] if run.profile else 0, 2),
    "peak memory": _Measure(lambda run: run.profile.peak_bytes if run.profile else 0, 1.2),
    "traces": _Measure(_traces, 5),
    "printed time": _Measure(lambda run: float(run.output.split()[0]), 10, larger="fixed"),
}


def observed(crime: Crime, role: str, examples: Examples, attempt: int = 0) -> Future[Outcome]:
    """One of a crime's examples, as jaxcrimes sees it."""
    if crime.is_measured and role != "legal":
        return examples.profile(crime.examples[role], attempt)
    return examples.run(crime.examples[role], diagnose=role == "buggy", trace=role != "legal")


def compared(crime: Crime, examples: Examples) -> tuple[dict[str, Outcome], str]:
    """The runs to show, by role, and how they contradict the page; "" if they do not."""

    def run(role: str, attempt: int) -> Outcome:
        # The times that a program prints are true only while nothing observes it.
        if crime.measure == "printed time":
            return examples.run(crime.examples[role], attempt=attempt).result()
        return observed(crime, role, examples, attempt).result()

    for attempt in range(_ATTEMPTS):
        runs = {role: run(role, attempt) for role in ("buggy", "fixed")}
        if not (problem := _contradiction(crime, runs)):
            break
    return runs, problem


def _contradiction(crime: Crime, runs: dict[str, Outcome]) -> str:
    # An example that did not run gets a note of its own.
    if not crime.measure or any(run.problem() for run in runs.values()):
        return ""
    measure = _MEASURES[crime.measure]
    roles = sorted(runs, key=lambda role: role != measure.larger)
    larger, smaller = (measure.read(runs[role]) for role in roles)
    if larger > measure.factor * smaller:
        return ""
    return (
        f"The {roles[0]} example must have over {measure.factor:g} times the {crime.measure} of "
        f"the {roles[1]} one, but had {larger:.3g} against {smaller:.3g}."
    )


def unmet_claim(source: str, output: str) -> str:
    """A comment `# -> text` claims that the program prints that, after what is claimed above."""
    for claim in re.findall(r"# -> (.+)", source):
        found = re.search(rf"(?<![\w.-]){re.escape(claim)}(?!\w|\.\d)", output)
        if found is None:
            return f"It did not print `{claim}`."
        output = output[found.end() :]
    return ""


def cost_table(before: Profile, after: Profile) -> str:
    rows = [
        [name[0].upper() + name[1:], *map(seconds_text, both)]
        for part, name in PART_NAMES.items()
        if max(both := (before.parts[part], after.parts[part])) >= _LEAST_SECONDS_SHOWN
    ]
    rows.append(["**Time in all**", seconds_text(before.seconds), seconds_text(after.seconds)])
    rows.append(["**Peak memory**", bytes_text(before.peak_bytes), bytes_text(after.peak_bytes)])
    introduction = (
        "This is what [`jaxcrimes profile`](../profiling.md) measured as this page was built."
    )
    return md.join(introduction, md.table(["Cost", "Buggy", "Fixed"], rows))
