"""Runs the rules on a measurement, and keeps the suspects that cost enough."""

from __future__ import annotations

import dataclasses

from jaxcrimes.profile_records import bytes_text, seconds_text
from jaxcrimes.profiling._measurement import Measurement
from jaxcrimes.profiling.rule import Rule, Suspect, load_rules
from jaxcrimes.records import Diagnosis, Finding

_LEAST_SHARE, _LEAST_BYTES = 0.1, 50_000_000
# Each cost that is large enough, in words, and as a share of the whole run's.
Costs = dict[str, float]


def judge(measurement: Measurement, least_seconds: float) -> Diagnosis:
    """One finding a line, the costliest first."""
    found: list[tuple[Rule, Suspect, Costs]] = []
    faults = dict(measurement.faults)
    for rule in load_rules():
        try:
            for suspect in rule.judge(measurement):
                if costs := _costs(suspect, measurement, least_seconds):
                    found.append((rule, suspect, costs))
        except Exception as fault:  # One rule must not cost the user the profile of a long run.
            faults[rule.id] = fault
    found.sort(key=lambda each: -max(each[2].values()))
    diagnosis = _diagnosis(found, faults) if found or faults else Diagnosis()
    return dataclasses.replace(diagnosis, process=measurement.process)


def _costs(suspect: Suspect, measurement: Measurement, least_seconds: float) -> Costs:
    total, peak, costs = measurement.seconds, measurement.peak_bytes, {}
    seconds, size = min(suspect.seconds, total), suspect.bytes
    if seconds >= max(least_seconds, _LEAST_SHARE * total):
        share = f"{seconds_text(seconds).removesuffix(' s')} of {seconds_text(total)}"
        costs[share] = seconds / total
    if size >= max(_LEAST_BYTES, _LEAST_SHARE * peak):
        # Memory that XLA asks for may be refused, or never be touched.
        relation = ", more than" if size > peak else " of"
        costs[f"{bytes_text(size)}{relation} the {bytes_text(peak)} at the peak"] = size / peak
    return costs


def _diagnosis(found: list[tuple[Rule, Suspect, Costs]], faults: dict[str, Exception]) -> Diagnosis:
    # It is slow to import, and the profile of a well-written program does without it.
    from jaxcrimes import diagnosis

    judge = diagnosis.Judge(honour_ignores=True)
    for name, fault in faults.items():
        judge.note_fault(name, fault)
    by_line: dict[tuple[str, int], Finding] = {}
    for rule, suspect, costs in found:
        line = suspect.span.file, suspect.span.line
        mistake = diagnosis.rule.Mistake(
            suspect.span,
            f"{suspect.message} It costs {', and '.join(costs)}.",
            suspect.fix,
            tuple(each for each in suspect.origins if (each.file, each.line) != line),
            is_certain=suspect.is_certain,
        )
        if finding := judge.finding(rule.id, rule.crime, mistake):
            by_line.setdefault(line, finding)
    return Diagnosis(tuple(by_line.values()), failed_rules=judge.failed_rules())
