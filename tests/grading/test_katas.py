"""`jaxcrimes author check` on the built-in course, a trial a test, and the course's own rules."""

import ast
import functools
import os
from dataclasses import replace
from pathlib import Path

import pytest
from support import COURSE, answer

from jaxcrimes.authoring import layout_mistakes, trials_of
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading.processes import Launcher

TRIALS = [trial for kata in COURSE.katas for trial in trials_of(kata, [20261], [1])]


def each(*roles, starts=("mistake", "contract", "port")):
    def case(trial):
        absent = trial.kata.install_advice
        skip = pytest.mark.skipif(bool(absent), reason=str(absent))
        return pytest.param(trial, id=f"{trial.kata.id}-{trial.path.stem}-{trial.seed}", marks=skip)

    trials = [t for t in TRIALS if t.role in roles and t.kata.starts_from in starts]
    return pytest.mark.parametrize("trial", list(map(case, trials)))


@pytest.fixture(scope="module")
def public_grader():
    """In its workers and judges, jaxcrimes can import nothing from `jax._src`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("no_private_jax")), os.pathsep)
        launcher = Launcher()
    with Grader(120, launcher, one_author=True) as grader:
        yield grader


@functools.cache
def graded(trial, grader):
    verdict = grader.grade(trial.submission, trial.seed)
    assert trial.fault(verdict) is None
    return verdict


def test_the_public_grader_cannot_reach_private_jax(public_grader):
    source = answer(
        top="from jaxcrimes._jax_compat.capabilities import all_capabilities\n"
        "print(*(c.reason for c in all_capabilities() if c.name == 'export-preload'))"
    )
    verdict = public_grader.grade(Submission(COURSE.kata("6"), "answer.py", source), 0)
    assert (verdict.status, verdict.output) == ("passed", "ImportError: jax._src is gone\n")


def test_the_course_is_laid_out_soundly():
    assert list(layout_mistakes(COURSE, COURSE.katas)) == []


@each("starter", starts=("contract", "port"))
def test_a_starter_that_is_no_mistake_loads_and_fails(trial, public_grader):
    verdict = graded(trial, public_grader)
    assert (verdict.status, verdict.score, verdict.untouched) == ("failed", 0, True)


@each("starter", starts=("mistake",))
def test_a_starter_is_convicted_of_its_own_crime_on_a_line_that_the_answer_changes(trial, grader):
    kata, verdict = trial.kata, graded(trial, grader)
    assert (verdict.status, verdict.score) == ("failed", 0)
    finding = verdict.findings[0]
    assert finding.crime == kata.crime.slug
    assert finding.rule
    assert finding.excerpt.text == kata.starter.splitlines()[finding.line - 1]
    starter = kata.starter.splitlines()
    pointed_at = {starter[place.line - 1] for place in (finding, *finding.origins[:5])}
    # In these two the line stays, and the table that it indexes changes.
    assert pointed_at - set(kata.solution.splitlines()) or kata.id in ("6b", "7b")
    new_lines = set(kata.solution.splitlines()) - set(starter)
    told = " ".join([finding.message, finding.fix, kata.brief, *kata.hints])
    statements = {line.strip() for line in new_lines} - {"", "@jax.jit"}
    assert not [statement for statement in statements if statement in told]


@each("starter", starts=("mistake",))
def test_a_starter_is_convicted_on_the_same_line_without_private_jax(trial, grader, public_grader):
    assert graded(trial, public_grader).findings[0].line == graded(trial, grader).findings[0].line


@each("answer")
def test_a_model_answer_passes_without_private_jax(trial, public_grader):
    assert graded(trial, public_grader).passed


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
def test_a_kata_has_three_hints_and_several_attempts_of_each_kind(kata):
    assert len(kata.hints) == 3
    roles = [trial.role for trial in TRIALS if trial.kata == kata]
    assert roles.count("accept") >= 2
    assert roles.count("reject") >= 3


@each("accept", "reject")
def test_an_attempt_gets_its_verdict(trial, grader, public_grader):
    # Each gets the harder grader: private hooks can only add findings.
    if trial.role == "accept":
        assert graded(trial, grader).status == "passed"
    else:
        assert graded(trial, public_grader).status == "failed"
        assert trial.failing_check, "name the check that catches it, in a `# Fails:` comment"


def test_all_the_answers_fit_in_one_notebook():
    meanings = {}
    for kata in COURSE.katas:
        for node in ast.parse(kata.solution).body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                name = getattr(node, "name", None) or node.targets[0].id
                assert meanings.setdefault(name, ast.dump(node)) == ast.dump(node), name
