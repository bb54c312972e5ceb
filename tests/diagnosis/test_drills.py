"""Every built-in drill is run, and does what has been recorded for it."""

import collections

import pytest
from support import COURSE, sampled

from jaxcrimes.course import Outcome, load_drills
from jaxcrimes.crimes import CRIMES
from jaxcrimes.records import Diagnosis, from_json

DRILLS = load_drills(COURSE.folder)


@pytest.mark.parametrize(
    "drill",
    sampled([d for d in DRILLS if not d.crime.is_measured], lambda drill: drill.id)
    + [pytest.param(d, id=d.id, marks=pytest.mark.thorough) for d in DRILLS if d.crime.is_measured],
)
def test_a_drill_does_what_is_recorded_and_for_its_own_crime(drill, run_source, run_profile):
    report = (run_profile if drill.crime.is_measured else run_source)(drill.source)
    outcome = Outcome.of_run(report["exception"], from_json(Diagnosis, report))
    assert (outcome.kind, outcome.right_lines) == (drill.outcome.kind, drill.outcome.right_lines)
    crimes = {finding["crime"] for finding in report["findings"]}
    assert crimes == (set() if outcome.kind == "runs" else {drill.crime.slug})


def test_every_crime_has_four_and_a_third_are_innocent():
    counts = collections.Counter(drill.crime for drill in DRILLS)
    assert [crime.slug for crime in CRIMES if counts[crime] < 4] == []
    innocent = [drill for drill in DRILLS if drill.outcome.kind == "runs"]
    assert {drill.crime for drill in innocent} == set(CRIMES)
    assert 3 * len(innocent) >= len(DRILLS)
