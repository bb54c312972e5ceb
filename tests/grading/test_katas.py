import re

import pytest
from support import COURSE

from jaxcrimes.grading._checks import checks_for

each_kata = pytest.mark.parametrize("kata", COURSE.katas, ids=lambda kata: kata.id)
ATTEMPTS = [
    pytest.param(kata, path, id=f"{kata.id}-{path.stem}")
    for kata in COURSE.katas
    for path in sorted(kata.folder.glob("attempts/*.py"))
]


@each_kata
def test_a_starter_is_convicted_of_its_own_crime_on_a_line_that_the_answer_changes(kata, grade):
    verdict = grade(kata.starter, kata.id)
    assert (verdict.status, verdict.score) == ("failed", 0)
    finding = verdict.findings[0]
    assert finding.crime == kata.crime.slug
    assert finding.excerpt.text == kata.starter.splitlines()[finding.line - 1]
    assert finding.excerpt.text not in kata.solution.splitlines()
    new_lines = set(kata.solution.splitlines()) - set(kata.starter.splitlines())
    told = " ".join([finding.message, finding.fix, kata.brief, *kata.hints])
    assert not [line for line in new_lines if line.strip() and line.strip() in told]


@each_kata
def test_a_model_answer_passes_every_check(kata, grade):
    verdict = grade(kata.solution, kata.id, seed=20261)
    assert verdict.status == "passed", verdict.failed_check
    assert verdict.score == verdict.max_score == kata.points
    assert {check.status for check in verdict.checks} == {"passed"}
    assert (verdict.findings, verdict.notes, verdict.output) == ((), (), "")


@each_kata
def test_a_kata_has_three_hints_and_three_attempts_of_each_kind(kata):
    assert len(kata.hints) == 3
    for kind in ("accept", "reject"):
        assert len(list(kata.folder.glob(f"attempts/{kind}_*.py"))) >= 3


@pytest.mark.parametrize(("kata", "path"), ATTEMPTS)
def test_an_attempt_gets_its_verdict(kata, path, grade):
    source = path.read_text()
    verdict = grade(source, kata.id, seed=1)
    if path.name.startswith("accept_"):
        assert verdict.status == "passed", verdict.failed_check
    else:
        check = re.search(r"^# Fails: (\w+)$", source, re.MULTILINE)[1]
        assert verdict.status == "failed"
        assert verdict.failed_check.name == checks_for(kata)[check], verdict.failed_check
