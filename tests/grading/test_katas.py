"""`jaxcrimes author check` on the built-in course, a trial a test, and the course's own rules."""

import ast
from dataclasses import replace

import pytest
from support import COURSE

from jaxcrimes.authoring import layout_mistakes, trials_of

TRIALS = [trial for kata in COURSE.katas for trial in trials_of(kata, [20261], [1])]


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
    starter = kata.starter.splitlines()
    pointed_at = {starter[place.line - 1] for place in (finding, *finding.origins[:5])}
    # In these two the line stays, and the table that it indexes changes.
    assert pointed_at - set(kata.solution.splitlines()) or kata.id in ("6b", "7b")
    new_lines = set(kata.solution.splitlines()) - set(starter)
    told = " ".join([finding.message, finding.fix, kata.brief, *kata.hints])
    statements = {line.strip() for line in new_lines} - {"", "@jax.jit"}
    assert not [statement for statement in statements if statement in told]


@each("answer")
def test_a_model_answer_passes_every_check_over_many_seeds(trial, grader):
    # Each round draws its inputs from a seed of its own.
    kata = replace(trial.kata, rules=replace(trial.kata.rules, rounds=60))
    verdict = grader.grade(replace(trial.submission, kata=kata), trial.seed)
    assert trial.fault(verdict) is None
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


def test_all_the_answers_fit_in_one_notebook():
    meanings = {}
    for kata in COURSE.katas:
        for node in ast.parse(kata.solution).body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                name = getattr(node, "name", None) or node.targets[0].id
                assert meanings.setdefault(name, ast.dump(node)) == ast.dump(node), name
