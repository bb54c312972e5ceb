"""The checks of buffers, devices and clocks, with options and answers that no kata has."""

import dataclasses

import pytest
from support import COURSE

from jaxcrimes.errors import UserError
from jaxcrimes.grading import Submission
from jaxcrimes.grading.checks import checks_for

TIMER = """
import jax, jax.numpy as jnp, numpy as np

def seconds_per_call(work, x, clock):
    work(x).block_until_ready()
    start = clock()
    y = work(work(x))
    {between}
    return (clock() - start) / 2
"""


def with_options(kata_id, **options):
    return dataclasses.replace(COURSE.kata(kata_id), check_options=options)


def test_an_argument_that_the_caller_keeps_must_not_be_donated(grader):
    source = (
        f"{COURSE.kata('22').solution}\ninner = warm_plate\n"
        "consume = jax.jit(lambda x: x + 0.0, donate_argnums=0)\n"
        "def warm_plate(plate, heating): return inner(plate, consume(heating))\n"
    )
    check = grader.grade(Submission(COURSE.kata("22"), "answer.py", source), 0).failed_check
    assert check.key == "donation"
    assert "deletes `heating`" in check.message


def test_an_option_that_names_no_argument_is_the_packs_fault(grader):
    kata = with_options("22", donation={"argument": 2})
    doubt = grader.grade(Submission(kata, "answer.py", kata.solution), 0).doubt
    assert doubt.kind == "pack"
    assert "`checks.donation.argument`" in doubt.reason


@pytest.mark.parametrize(
    "options", [{"sharding": {"devices": 1}}, {"precision": {"dtype": "float32"}}], ids=str
)
def test_options_under_which_a_check_could_not_fail_are_refused(options):
    with pytest.raises(UserError, match="is wrong"):
        checks_for(with_options("20", **options))


@pytest.mark.parametrize(
    ("between", "crimes"),
    [
        ("np.asarray(y)", []),
        ("jnp.sum(y).block_until_ready()", []),
        ("(2 * y[0, 0]).item()", []),
        ("y.shape, y.dtype, y.sum(), y + 1", ["async-timing"]),
    ],
)
def test_a_simulated_array_waits_only_when_its_values_are_needed(between, crimes, grader):
    source = TIMER.format(between=between)
    verdict = grader.grade(Submission(COURSE.kata("25"), "answer.py", source), 0)
    assert (verdict.passed, [found.crime for found in verdict.findings]) == (not crimes, crimes)
