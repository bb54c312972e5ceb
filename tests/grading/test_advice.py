"""A verdict keeps a kata's own change for its hints, and advises on anything else."""

from dataclasses import replace

import pytest
from support import COURSE, answer

from jaxcrimes.grading import Submission
from jaxcrimes.grading._advice import SEE_THE_HINTS

ASSIGNS = answer("target_q[0] = 0.0")
COUNTS = answer("for _ in range(jnp.argmax(online_q)): pass")


def verdict_on(grader, source, **settings):
    return grader.grade(Submission(replace(COURSE.kata("6"), **settings), "a.py", source), 0)


def test_another_crime_gets_its_advice(grader):
    assert ".at[index].set(" in verdict_on(grader, ASSIGNS).findings[0].fix


def test_a_kata_that_checks_gradients_recommends_a_loop_that_has_one(grader):
    (finding,) = verdict_on(grader, COUNTS).findings
    assert finding.crime == "loops"
    assert "scan" in finding.fix
    assert "_loop" not in finding.fix


@pytest.mark.parametrize(
    ("others", "is_kept"), [((), True), (("mutation",), True), (("numpy",), False)]
)
def test_a_capstone_keeps_the_change_for_all_of_its_crimes(grader, others, is_kept):
    (finding,) = verdict_on(grader, ASSIGNS, id="c1", other_crimes=others).findings
    assert (finding.fix == SEE_THE_HINTS) == is_kept


@pytest.mark.parametrize("body", ["...", "raise NotImplementedError"])
def test_an_empty_function_is_not_accused(grader, body):
    source = f"def td_target(reward, online_q, target_q):\n    {body}\n"
    verdict = verdict_on(grader, source, starts_from="contract", weights={"pure": 1})
    assert (verdict.status, verdict.score, verdict.findings) == ("failed", 0, ())
    assert verdict.failed_check.message.startswith("`td_target` is not written yet.")


def test_a_package_that_cannot_be_imported_is_not_the_answers_fault(grader, tmp_path):
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "aged.py").write_text("from jax import what_is_gone\n")
    top = f"sys.path.append({str(packages)!r})\nimport aged"
    doubt = verdict_on(grader, answer("aged.help()", top)).doubt
    assert doubt.kind == "machine"
    assert "`aged`, which cannot be imported here" in doubt.reason
