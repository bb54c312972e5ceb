"""What a verdict says of an answer's cost, and the limits that a kata can set."""

import dataclasses
import json
import shutil

import pytest
from support import COURSE

from jaxcrimes.errors import UserError
from jaxcrimes.grading import RECORDED_COST, Grader, Submission
from jaxcrimes.grading._grading import Grading
from jaxcrimes.grading.checks import checks_for
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.records import Verdict, from_json, to_json
from jaxcrimes.render import screen_text, verdict_view

KATA = COURSE.kata("19b")
ONE_BY_ONE = f"""{KATA.solution}
def patient_gradients(params, records, outcomes):
    return jax.lax.map(lambda row: jax.grad(patient_loss)(params, *row), (records, outcomes))
"""


def with_cost(kata=KATA, **options):
    return dataclasses.replace(kata, check_options={"cost": options})


def graded(grader, kata, source):
    return grader.grade(Submission(kata, "answer.py", source), 0)


def test_a_dear_answer_passes_without_a_limit_and_is_shown_its_loop(grader):
    verdict = graded(grader, with_cost(size=40), ONE_BY_ONE)
    costs = verdict.costs
    assert verdict.passed
    assert "cost" not in [check.key for check in verdict.checks]
    assert costs.answer.steps == 40 * costs.model.steps
    assert [(s.measure, s.excerpt.line) for s in costs.savings] == [
        ("steps", ONE_BY_ONE.count("\n"))
    ]
    screen = screen_text(verdict_view(verdict))
    assert f"Sequential steps {costs.answer.steps} {costs.model.steps}" in " ".join(screen.split())
    assert "To improve: This loop runs 40 passes" in screen
    assert from_json(Verdict, json.loads(json.dumps(to_json(verdict)))) == verdict


def test_a_limit_fails_it_on_that_line(grader):
    verdict = graded(grader, with_cost(size=40, steps=100), ONE_BY_ONE)
    check = verdict.failed_check
    assert (check.key, check.excerpt.line) == ("cost", ONE_BY_ONE.count("\n"))
    assert "the limit is 100 sequential steps" in check.message
    assert verdict.costs is None


def test_a_record_stands_in_for_a_model_answer_that_is_kept_back(grader, tmp_path):
    folder = shutil.copytree(KATA.folder, tmp_path / KATA.folder.name)
    (folder / "fixed.py").unlink()
    kata = dataclasses.replace(with_cost(size=40), folder=folder)
    alone = graded(grader, kata, ONE_BY_ONE).costs
    assert (alone.model, alone.savings) == (None, ())
    model = grader.model_cost(with_cost(size=40))
    (folder / RECORDED_COST).write_text(json.dumps(to_json(model)))
    assert grader.model_cost(kata) == model
    assert model.steps * 40 == alone.answer.steps


@pytest.mark.thorough
def test_a_class_counts_the_model_once_and_in_no_students_process(monkeypatch):
    counted, count = [], Grading.model_cost

    def noting(grading, samples):
        counted.append(grading.submission.source)
        return count(grading, samples)

    monkeypatch.setattr(Grading, "model_cost", noting)
    with Grader(120, Launcher(), Launcher()) as grader:
        verdicts = [graded(grader, with_cost(size=41), ONE_BY_ONE) for _ in range(2)]
    assert [verdict.costs.model.size for verdict in verdicts] == [41, 41]
    assert counted == [None]


@pytest.mark.thorough
def test_a_size_that_the_answer_cannot_take_fails_only_a_limit(grader):
    source = ONE_BY_ONE.replace(
        "    return jax.lax.map", "    assert len(records) < 99\n" + "    return jax.lax.map"
    )
    free = graded(grader, with_cost(size=99), source)
    assert (free.status, free.costs) == ("passed", None)
    assert graded(grader, with_cost(size=99, steps=10**6), source).failed_check.key == "cost"


@pytest.mark.thorough
def test_the_memory_of_a_gradient_is_blamed_on_the_loop_that_saves_it(grader):
    kata = with_cost(COURSE.kata("19c"), size=40, gradient=True, memory=10_000)
    verdict = graded(grader, kata, kata.solution)
    assert "lax.scan" in verdict.failed_check.excerpt.text
    assert "its gradient takes" in verdict.failed_check.message
    assert "`jax.checkpoint`" in verdict.findings[0].fix


@pytest.mark.parametrize("options", [{"steps": 0}, {"size": -1}, {"memory": "1 MB"}], ids=str)
def test_a_limit_must_be_a_positive_whole_number(options):
    with pytest.raises(UserError, match="is wrong"):
        checks_for(with_cost(**options))
