"""`jaxcrimes author check` on the built-in course, a trial a test, and the course's own rules."""

import pytest
from support import COURSE

from jaxcrimes.authoring import layout_mistakes, trials_of

TRIALS = [trial for kata in COURSE.katas for trial in trials_of(kata, [20261, 1], [1])]


def each(*roles):
    trials = [trial for trial in TRIALS if trial.role in roles]
    names = [f"{trial.kata.id}-{trial.path.stem}-{trial.seed}" for trial in trials]
    return pytest.mark.parametrize("trial", trials, ids=names)


@pytest.fixture
def verdict(trial, grader):
    verdict = grader.grade(trial.submission, trial.seed)
    assert trial.fault(verdict) is None
    return verdict


def test_the_course_is_laid_out_soundly():
    assert list(layout_mistakes(COURSE, COURSE.katas)) == []


@each("starter")
def test_a_starter_is_convicted_of_its_own_crime_on_a_line_that_the_answer_changes(trial, verdict):
    kata = trial.kata
    assert (verdict.status, verdict.score) == ("failed", 0)
    finding = verdict.findings[0]
    assert finding.crime == kata.crime.slug
    assert finding.excerpt.text == kata.starter.splitlines()[finding.line - 1]
    assert finding.excerpt.text not in kata.solution.splitlines()
    new_lines = set(kata.solution.splitlines()) - set(kata.starter.splitlines())
    told = " ".join([finding.message, finding.fix, kata.brief, *kata.hints])
    assert not [line for line in new_lines if line.strip() and line.strip() in told]


@each("answer")
def test_a_model_answer_passes_every_check(trial, verdict):
    assert verdict.score == verdict.max_score == trial.kata.points
    assert {check.status for check in verdict.checks} == {"passed"}
    assert (verdict.findings, verdict.notes, verdict.output) == ((), (), "")


@pytest.mark.parametrize("kata", COURSE.katas, ids=lambda kata: kata.id)
def test_a_kata_has_three_hints_and_three_attempts_of_each_kind(kata):
    assert len(kata.hints) == 3
    roles = [trial.role for trial in TRIALS if trial.kata == kata]
    assert min(roles.count("accept"), roles.count("reject")) >= 3


@each("accept", "reject")
def test_an_attempt_gets_its_verdict(trial, verdict):
    if trial.role == "accept":
        assert verdict.status == "passed"
    else:
        assert verdict.status == "failed"
        assert trial.failing_check, "name the check that catches it, in a `# Fails:` comment"
