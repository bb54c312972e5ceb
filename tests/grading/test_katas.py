"""`jaxcrimes author check` on the built-in course, a trial a test, and the course's own rules."""

import ast
import functools
import os
from dataclasses import replace
from pathlib import Path

import pytest
from compiling import shared_cache
from support import COURSE, answer

from jaxcrimes.authoring import layout_mistakes, trials_of
from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.grading._advice import SEE_THE_HINTS
from jaxcrimes.grading.processes import Launcher

TRIALS = [trial for kata in COURSE.katas for trial in trials_of(kata, [20261], [1])]


# What the verdict on an attempt must say, where a learner was once told something else.
EXPLAINED = {
    ("1", "reject_callback_lambda"): "This callback changes `cost_log`",
    ("1", "reject_squared_norm"): "`jnp.linalg.norm(error)` has no derivative",
    ("2d", "reject_f_string"): "formatted while JAX traced",
    ("3d", "reject_no_brackets"): "`&` and `|` bind before `<`",
    ("4d", "reject_minus_one"): "-1 counts from the end",
    ("8c", "reject_patched_at_the_call"): "`split_heads` must return float32 of shape (2, ",
    ("10", "reject_draw_then_split"): "has already spent",
    ("10", "reject_key_plus_one"): "fails on a typed key",
    ("12", "reject_inline_maximum"): "The derivative of `jnp.sqrt(",
    ("13", "reject_inner_argument"): "makes a new jitted function",
    ("28", "reject_given_a_batch"): "error calling callback: TypeError",
}
# Right answers that a check of a brief's promise could be too strict with.
CLOSE_CALLS = {("8c", "accept_no_helpers"), ("10", "accept_typed_keys")}


def name_of(trial):
    return trial.kata.id, trial.path.stem


# An ordinary run sees each check fail an attempt, and grades those that were once misjudged.
USUAL_ATTEMPTS = {
    *{t.failing_check: t for t in reversed(TRIALS) if t.role == "reject"}.values(),
    *(trial for trial in TRIALS if name_of(trial) in {*EXPLAINED, *CLOSE_CALLS}),
}


def each(*roles, starts=("mistake", "contract", "port"), is_thorough=lambda trial: False):
    def case(trial):
        absent = trial.kata.install_advice
        marks = [pytest.mark.skipif(bool(absent), reason=str(absent))]
        marks += [pytest.mark.thorough] if is_thorough(trial) else []
        return pytest.param(trial, id="-".join((*name_of(trial), str(trial.seed))), marks=marks)

    trials = [t for t in TRIALS if t.role in roles and t.kata.starts_from in starts]
    return pytest.mark.parametrize("trial", list(map(case, trials)))


@pytest.fixture(scope="module")
def public_grader():
    """In its workers and judges, jaxcrimes can import nothing from `jax._src`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("no_private_jax")), os.pathsep)
        launcher = Launcher()
    with Grader(120, launcher, one_author=True, compiled=shared_cache("workers")) as grader:
        yield grader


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
    if trial.kata.starts_from == "contract":
        assert "is not written yet" in verdict.failed_check.message
        assert verdict.findings == ()


@pytest.fixture(scope="module")
def starter_verdict(grader):
    return functools.cache(lambda trial: graded(trial, grader))


@each("starter", starts=("mistake",))
def test_a_starter_is_convicted_of_its_own_crime_on_a_line_that_the_answer_changes(
    trial, starter_verdict
):
    check_conviction(trial.kata, starter_verdict(trial))


@pytest.mark.thorough
@each("starter", starts=("mistake",))
def test_a_starter_is_convicted_on_the_same_line_without_private_jax(
    trial, starter_verdict, public_grader
):
    # These two silent crimes are heard only through hooks. The verdict still has the symptom.
    if trial.kata.id in ("27", "26d"):
        verdict = public_grader.grade(trial.submission, trial.seed)
        assert "unchanged" in verdict.failed_check.message
        return
    verdict = graded(trial, public_grader)
    assert verdict.findings[0].line == starter_verdict(trial).findings[0].line
    # Only the tracker's hooks can lead from a line that fails to the line to change.
    if trial.kata.crime.slug != "shape-mismatch":
        check_conviction(trial.kata, verdict)


def check_conviction(kata, verdict):
    assert (verdict.status, verdict.score, verdict.untouched) == ("failed", 0, True)
    finding = verdict.findings[0]
    assert finding.crime == kata.crime.slug
    assert finding.rule
    assert finding.fix in (SEE_THE_HINTS, FOLLOW_THE_SHAPE)
    assert finding.excerpt.text == kata.starter.splitlines()[finding.line - 1]
    starter = kata.starter.splitlines()
    pointed_at = {starter[place.line - 1] for place in (finding, *finding.origins[:5])}
    # In these the line stays, and the table that it indexes or the function that it maps changes.
    assert pointed_at - set(kata.solution.splitlines()) or kata.id in ("6b", "7b", "24b")
    new_lines = set(kata.solution.splitlines()) - set(starter)
    told = " ".join([finding.message, finding.fix, kata.brief, *kata.hints])
    statements = {line.strip() for line in new_lines} - {"", "@jax.jit"}
    assert not [statement for statement in statements if statement in told]


@each("answer")
def test_a_model_answer_passes_every_check(trial, grader):
    check_full_marks(trial, grader.grade(trial.submission, trial.seed))


@pytest.mark.thorough
@each("answer")
def test_a_model_answer_passes_over_many_seeds_without_private_jax(trial, public_grader):
    # Each round draws its inputs from a seed of its own.
    kata = replace(trial.kata, rules=replace(trial.kata.rules, rounds=60))
    check_full_marks(trial, public_grader.grade(replace(trial.submission, kata=kata), trial.seed))


def check_full_marks(trial, verdict):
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
    wrong = (trial for trial in TRIALS if trial.kata == kata and trial.role == "reject")
    assert all(trial.failing_check for trial in wrong), "name the check in a `# Fails:` comment"


def test_the_attempts_that_are_named_here_exist():
    assert {*EXPLAINED, *CLOSE_CALLS} <= set(map(name_of, TRIALS))


@each("accept", "reject", is_thorough=lambda trial: trial not in USUAL_ATTEMPTS)
def test_an_attempt_gets_its_verdict(trial, grader, public_grader):
    # Each gets the harder grader: private hooks can only add findings.
    if trial.role == "accept":
        assert graded(trial, grader).status == "passed"
    else:
        verdict = graded(trial, grader if name_of(trial) in EXPLAINED else public_grader)
        assert verdict.status == "failed"
        told = [verdict.failed_check.message, *(found.message for found in verdict.findings)]
        assert EXPLAINED.get(name_of(trial), "") in " ".join(told)


def test_all_the_answers_fit_in_one_notebook():
    meanings = {}
    for kata in COURSE.katas:
        for node in ast.parse(kata.solution).body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                name = getattr(node, "name", None) or node.targets[0].id
                assert meanings.setdefault(name, ast.dump(node)) == ast.dump(node), name
